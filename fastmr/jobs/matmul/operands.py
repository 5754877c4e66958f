"""The operand's interface, and the one for an earlier product."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from fastmr.engine.plan import Source
from fastmr.engine.run import Run
from fastmr.engine.tasks import Attempt, Task
from fastmr.jobs.matmul.frame import Frame
from fastmr.jobs.matmul.matrix import Matrix, Room, StoredBlock, block_size, storing

Packed = list[StoredBlock]


class Operand:
    """Becomes a Matrix in two steps, since the other operand may turn its integers into floats."""

    sources: Sequence[Source] = ()  # the files that it reads
    borrowed: Iterable[str] = ()  # scratch files that are not this run's to remove
    array: Any = None  # if it is one, of NumPy or scipy
    frame: Frame  # complete after `pack`

    def read(self, run: Run, counters: Counter[str]) -> bool:
        """Whether there is a float among the values."""
        raise NotImplementedError

    def pack(self, run: Run, is_float: bool, room: Room) -> Matrix:
        raise NotImplementedError


def pack_with(run: Run, tasks: Iterable[Task[Packed]]) -> Matrix:
    return Matrix(block for blocks in run.execute("pack", list(tasks)) for block in blocks)


class StoredOperand(Operand):
    """A product whose blocks are still there."""

    def __init__(self, matrix: Matrix, frame: Frame, is_float: bool) -> None:
        self._matrix, self.frame, self._is_float = matrix, frame, is_float
        self.borrowed = matrix.files

    def read(self, run: Run, counters: Counter[str]) -> bool:
        return self._is_float

    def pack(self, run: Run, is_float: bool, room: Room) -> Matrix:
        blocks, limit = self._matrix.blocks, 2 * block_size(run.options.task_memory)
        if room.size <= 0:  # the tasks may be in other processes
            blocks = [block.saved(run.scratch.path) for block in blocks]
        if is_float == self._is_float and all(block.size <= limit for block in blocks):
            return Matrix(blocks)
        return pack_with(run, (_RewriteTask(block, is_float) for block in blocks))


class _RewriteTask(Task[Packed]):
    def __init__(self, block: StoredBlock, is_float: bool) -> None:
        self._block, self._is_float, self.weight = block, is_float, block.size

    def __str__(self) -> str:
        return "the copying of an earlier product"

    def run(self, attempt: Attempt) -> Packed:
        blocks: Packed = []
        with storing(attempt, self._is_float, Room(), blocks) as out:
            self._block.open().pump(out)
        return blocks
