from typing import final

from fastmr._ext.aggregate.aggregator import Aggregator

class Sum(Aggregator):
    def __init__(self) -> None: ...

class Mean(Sum):
    def __init__(self) -> None: ...

@final
class TruncatedMean(Mean): ...

@final
class Count(Aggregator):
    def __init__(self) -> None: ...
