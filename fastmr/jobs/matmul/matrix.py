"""A matrix as the job holds it: sorted by row and column, in blocks in the scratch folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fastmr._ext.matmul.blocks import Block, BlockWriter
from fastmr._ext.matmul.cells import CellSink
from fastmr.engine.tasks import Attempt, ScratchFile

LAST_INDEX = 2**63 - 1
CELL_BYTES = 16


class StoredBlock(NamedTuple):
    file: ScratchFile
    is_float: bool
    cells: int
    rows: int  # that have a cell
    first_row: int
    last_row: int
    first_column: int
    last_column: int

    @property
    def size(self) -> int:
        """Of the file."""
        return CELL_BYTES * (self.cells + self.rows + 1) + 8

    def open(self) -> Block:
        return Block(self.file, self.is_float)


class Band(NamedTuple):
    """Consecutive rows, both ends included."""

    first_row: int
    last_row: int

    @property
    def height(self) -> int:
        return self.last_row - self.first_row + 1

    def cut(self, rows: int) -> Iterator["Band"]:
        for first in range(self.first_row, self.last_row + 1, rows):
            yield Band(first, min(first + rows - 1, self.last_row))


class Matrix:
    """Some or all of a matrix's blocks, and the box that holds their cells."""

    def __init__(self, blocks: Iterable[StoredBlock]) -> None:
        self.blocks = blocks = list(blocks)
        self.cells = sum(block.cells for block in blocks)
        self.rows = sum(block.rows for block in blocks)
        self.first_row = blocks[0].first_row if blocks else 1
        self.last_row = blocks[-1].last_row if blocks else 0
        self.first_column = min((block.first_column for block in blocks), default=1)
        self.last_column = max((block.last_column for block in blocks), default=0)
        self.height = self.last_row - self.first_row + 1
        self.width = self.last_column - self.first_column + 1

    @property
    def fill(self) -> float:
        return self.cells / max(self.height * self.width, 1)

    @property
    def files(self) -> dict[str, int]:
        return {block.file: block.size for block in self.blocks}

    def around(self, band: Band) -> "Matrix":
        """The blocks that reach into a band."""
        return Matrix(
            block
            for block in self.blocks
            if block.first_row <= band.last_row and block.last_row >= band.first_row
        )


def block_size(task_memory: int) -> int:
    return task_memory // 16


@contextmanager
def storing(attempt: Attempt, is_float: bool, blocks: list[StoredBlock]) -> Iterator[CellSink]:
    """A sink for cells. Once they are complete, their blocks are added to `blocks`."""
    writer = BlockWriter(is_float, block_size(attempt.memory), lambda: attempt.new_path("block"))
    yield writer
    writer.close()
    blocks += [StoredBlock(ScratchFile(entry[0]), is_float, *entry[1:]) for entry in writer.blocks]
