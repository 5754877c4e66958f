"""The tasks of the join, and of writing its result."""

from typing import NamedTuple

from fastmr._ext.matmul.cells import CellSink
from fastmr._ext.matmul.resident import weigh
from fastmr.engine.output.slots import Piece, Slot, writing
from fastmr.engine.parcel import Parcel
from fastmr.engine.tasks import Attempt, Task
from fastmr.jobs.matmul.formats import CellOutputFormat
from fastmr.jobs.matmul.join import Join
from fastmr.jobs.matmul.matrix import Band, Matrix, Room, StoredBlock, storing


class WeighTask(Task[list[tuple[int, int]]]):
    """Lists stretches of a left block's rows as (first row, cost), each of about `step`."""

    def __init__(self, join: Parcel[Join], block: StoredBlock, step: int) -> None:
        self._join, self._block, self._step, self.weight = join, block, step, block.size

    def __str__(self) -> str:
        return f"the weighing of rows {self._block.first_row:,} to {self._block.last_row:,}"

    def run(self, attempt: Attempt) -> list[tuple[int, int]]:
        join = self._join.open(reuse=True)
        index = join.index if join.is_resident and not join.is_tiled else None
        return weigh(self._block.open(), index, join.usual_size, join.right.width, self._step)


class Text(NamedTuple):
    """Where a band goes as text."""

    slot: Slot
    format: CellOutputFormat


class Written(NamedTuple):
    cells: int
    pieces: list[Piece]
    blocks: list[StoredBlock]


class BandTask(Task[Written]):
    """Writes a band of `matrix`, multiplied if there is a `join`, as text or as blocks."""

    resumable = True

    def __init__(
        self,
        matrix: Matrix,
        band: Band,
        cost: int,
        join: Parcel[Join] | None,
        is_float: bool,
        target: Text | Room,
    ) -> None:
        self._matrix, self._band, self.weight = matrix.around(band), band, cost
        self._join, self._is_float, self._target = join, is_float, target

    def __str__(self) -> str:
        return f"the band from row {self._band.first_row:,}"

    def run(self, attempt: Attempt) -> Written:
        pieces: list[Piece] = []
        blocks: list[StoredBlock] = []
        with (
            writing(*self._target, attempt, pieces)
            if isinstance(self._target, Text)
            else storing(attempt, self._is_float, self._target, blocks)
        ) as out:
            assert isinstance(out, CellSink)
            if self._join:
                self._join.open(reuse=True).multiply(self._matrix, self._band, out, attempt)
            else:
                for block in self._matrix.blocks:
                    block.open().pump(out, *self._band)
        return Written(out.written, pieces, blocks)


class ForgetTask(Task[None]):
    """A worker that outlives the job must not go on holding the right operand."""

    def __init__(self, join: Parcel[Join], worker: int) -> None:
        self._join, self.affinity = join, worker

    def __str__(self) -> str:
        return "the release of the right operand"

    def run(self, attempt: Attempt) -> None:
        self._join.open(reuse=True).forget_index()
