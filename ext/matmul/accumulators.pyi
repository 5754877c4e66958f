from typing import Any, final

from fastmr._ext.matmul.cells import CellSink

class Accumulator: ...

@final
class DenseAccumulator(Accumulator):
    def __new__(
        cls, out: CellSink, first_column: int, width: int, memory: int
    ) -> DenseAccumulator: ...

@final
class SortingAccumulator(Accumulator):
    def __new__(
        cls, out: CellSink, memory: int, shuffle: Any, ranker: Ranker | None = None
    ) -> SortingAccumulator: ...

@final
class Ranker:
    def __new__(cls, first_column: int, width: int, is_float: bool) -> Ranker: ...
