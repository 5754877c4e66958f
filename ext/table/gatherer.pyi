from collections.abc import Iterator
from typing import Any

from fastmr._ext.shuffle.records import Sink
from fastmr._ext.table.cells import Cells

class RowGatherer(Sink):
    memory: int
    def __init__(self, memory: int) -> None: ...
    def __len__(self) -> int: ...
    def gather(
        self, pairs: Iterator[tuple[Any, Any]], gives_rows: bool
    ) -> tuple[dict[str, Cells], int]: ...
    def take(self) -> tuple[dict[str, Cells], int]: ...
