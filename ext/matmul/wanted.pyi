from typing import final

from fastmr._ext.matmul.blocks import Block
from fastmr._ext.matmul.cells import CellSink

@final
class WantedRows:
    def __new__(cls, places: int) -> WantedRows: ...
    def add_columns(self, left: Block, first_row: int, last_row: int) -> None: ...
    def pick(self, right: Block, out: CellSink) -> int: ...
