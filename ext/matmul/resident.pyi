from typing import final

from fastmr._ext.matmul.accumulator import Accumulator
from fastmr._ext.matmul.blocks import Block

@final
class RowIndex:
    def __new__(cls, blocks: list[Block]) -> RowIndex: ...
    @staticmethod
    def size_for(rows: int, span: int) -> int: ...

def weigh(
    left: Block, right: RowIndex | None, usual_size: int, width: int, step: int
) -> list[tuple[int, int]]: ...

@final
class ResidentJoin:
    def __new__(cls, right: RowIndex, light: Accumulator, heavy: Accumulator) -> ResidentJoin: ...
    def add(self, left: Block, first_row: int, last_row: int) -> None: ...
    def finish(self) -> None: ...
