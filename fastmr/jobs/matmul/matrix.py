"""A matrix as the job holds it: sorted by row and column, in blocks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fastmr._ext.matmul.blocks import Block, BlockWriter
from fastmr._ext.matmul.cells import CellSink
from fastmr.engine.scratch import unique_name
from fastmr.engine.tasks import Attempt, ScratchFile

LAST_INDEX = 2**63 - 1
EXACT_INTEGERS = 2**53  # float64 holds all that are smaller
CELL_BYTES = 16
_HUGE_PAGE_BYTES = 2 << 20  # that a held block may leave partly unused


class StoredBlock(NamedTuple):
    place: ScratchFile | Block  # the latter if it is held in memory
    is_float: bool
    cells: int
    rows: int  # that have a cell
    first_row: int
    last_row: int
    first_column: int
    last_column: int

    @property
    def size(self) -> int:
        return CELL_BYTES * (self.cells + self.rows + 1) + 8

    def open(self) -> Block:
        if isinstance(self.place, Block):
            return self.place
        return Block(self.place, self.size, self.is_float)

    def saved(self, folder: str) -> StoredBlock:
        """The same block, in a file."""
        if not isinstance(self.place, Block):
            return self
        path = ScratchFile(os.path.join(folder, unique_name("block-")))
        with open(path, "xb") as file:
            file.write(self.place)
        return self._replace(place=path)


class Band(NamedTuple):
    """Consecutive rows, both ends included."""

    first_row: int
    last_row: int

    @property
    def height(self) -> int:
        return self.last_row - self.first_row + 1

    def cut(self, rows: int) -> Iterator[Band]:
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
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    @property
    def files(self) -> dict[str, int]:
        return {block.place: block.size for block in self.blocks if isinstance(block.place, str)}

    def around(self, band: Band) -> Matrix:
        """The blocks that reach into a band."""
        return Matrix(
            block
            for block in self.blocks
            if block.first_row <= band.last_row and block.last_row >= band.first_row
        )


def block_size(task_memory: int) -> int:
    return task_memory // 16


class Room:
    """How many more bytes of blocks may be held in memory. Only threads can share any."""

    def __init__(self, size: int = 0) -> None:
        self.size = size


@contextmanager
def storing(
    attempt: Attempt, is_float: bool, room: Room, blocks: list[StoredBlock]
) -> Iterator[CellSink]:
    """A sink for cells, whose blocks are added to `blocks`."""

    def new_path() -> ScratchFile | None:
        return None if room.size > 0 else ScratchFile(attempt.new_path("block"))

    def add(place: ScratchFile | Block, *box: int) -> None:
        blocks.append(StoredBlock(place, is_float, *box))
        room.size -= blocks[-1].size + _HUGE_PAGE_BYTES

    writer = BlockWriter(is_float, block_size(attempt.memory), new_path, add)
    yield writer
    writer.close()
