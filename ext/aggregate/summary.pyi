from typing import final

from fastmr._ext.aggregate.aggregator import Aggregator

@final
class Summary(Aggregator):
    def __init__(self, *parts: Aggregator) -> None: ...
