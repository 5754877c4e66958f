from typing import Any, final

from fastmr._ext.matmul.accumulator import Accumulator
from fastmr._ext.matmul.blocks import Block

@final
class StreamedJoin:
    def __new__(cls, right: list[Any], sums: Accumulator, shuffle: Any) -> StreamedJoin: ...
    def add(self, left: Block, first_row: int, last_row: int) -> None: ...
    def finish(self) -> None: ...
