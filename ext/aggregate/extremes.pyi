from collections.abc import Iterable
from typing import Any, final

from fastmr._ext.aggregate.aggregator import Aggregator

class Extreme(Aggregator): ...

@final
class Min(Extreme):
    def __init__(self) -> None: ...

@final
class Max(Extreme):
    def __init__(self) -> None: ...

@final
class TopK(Aggregator):
    def __init__(self, n: int) -> None: ...
    @property
    def n(self) -> int: ...
    def combine(self, key: Any, values: Iterable[Any]) -> list[tuple[Any, Any]]: ...
