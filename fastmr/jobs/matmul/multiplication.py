"""Takes two operands through the phases of a product."""

from collections import Counter

from fastmr.counters import ENGINE_COUNTERS
from fastmr.driver import Output
from fastmr.engine.parcel import Parcel
from fastmr.engine.run import Run
from fastmr.engine.tasks import ScratchFile
from fastmr.jobs.matmul.bands import plan_parts
from fastmr.jobs.matmul.formats import CellOutputFormat
from fastmr.jobs.matmul.join import Join
from fastmr.jobs.matmul.market import format_header
from fastmr.jobs.matmul.matrix import Matrix, Room
from fastmr.jobs.matmul.operands import Operand
from fastmr.jobs.matmul.tasks import BandTask, ForgetTask, Text, Written


class Multiplication:
    """Packs the operands and plans the bands. One operand stands for both."""

    def __init__(self, run: Run, operands: list[Operand], reducers: int, room: Room) -> None:
        self._run, self._room = run, room
        self.counters = Counter(dict.fromkeys(ENGINE_COUNTERS, 0))
        self.is_float = sum(operand.read(run, self.counters) for operand in operands) > 0
        matrices = [operand.pack(run, self.is_float, room) for operand in operands]
        self.frame = operands[0].frame.times(operands[-1].frame)
        self._left = matrices[0]
        borrowed = {path for operand in operands for path in operand.borrowed}
        self._files = {path for matrix in matrices for path in matrix.files} - borrowed
        sharers = run.planning.workers if run.shares_scratch else 1
        join = Join(self._left, matrices[-1], run.planning.task_memory, sharers)
        self._join = run.pack(join)
        self._parts = plan_parts(run, self._left, join, self._join, self.frame.rows.size, reducers)

    def keep(self) -> Matrix:
        """The product as blocks in this process's memory or scratch folder."""
        product = Matrix(block for part in self._store() for block in part.blocks)
        files = product.files
        self._run.fetch(files)
        fetched = map(ScratchFile, files)
        return Matrix(
            block._replace(place=next(fetched)) if isinstance(block.place, str) else block
            for block in product.blocks
        )

    def write_lines(self, target: Output) -> None:
        self._write(target, [(self._left, b"")] * len(self._parts), self._join)

    def write_market(self, target: Output) -> None:
        """A header counts its file's cells, so they are computed first and printed after."""
        self.frame.refuse_zero("be written as Matrix Market")
        shape = self.frame.rows.size, self.frame.columns.size
        if not target.path:  # a stream is one file
            self._parts = [{band: cost for part in self._parts for band, cost in part.items()}]
        sources = [
            (part, format_header(*shape, part.cells, self.is_float)) for part in self._store()
        ]
        self._write(target, sources, None)

    def release(self) -> None:
        # On a cluster, these tasks would first fetch the operand that they are to let go of.
        workers = range(self._run.options.workers if self._run.shares_scratch else 0)
        self._run.execute("release", [ForgetTask(self._join, worker) for worker in workers])
        self._run.discard(self._files)

    def _store(self) -> list[Matrix]:
        tasks = [
            BandTask(self._left, band, cost, self._join, self.is_float, self._room)
            for part in self._parts
            for band, cost in part.items()
        ]
        results = iter(self._execute("multiply", tasks))
        return [
            Matrix(block for _ in part for block in next(results).blocks) for part in self._parts
        ]

    def _write(
        self, target: Output, sources: list[tuple[Matrix, bytes]], join: Parcel[Join] | None
    ) -> None:
        """For each part, `sources` has the matrix that its bands read, and its header."""
        run, destination, tasks = self._run, target.destination, []
        for number, (part, (matrix, header)) in enumerate(zip(self._parts, sources, strict=True)):
            slots = destination.slots(run, destination.format.part_name("r", number), len(part))
            for (band, cost), slot in zip(part.items(), slots, strict=True):
                text = Text(slot, CellOutputFormat(join is None, self.is_float, header))
                tasks.append(BandTask(matrix, band, cost, join, self.is_float, text))
                header = b""
        written = self._execute("multiply" if join else "print", tasks)
        pieces = [piece for task in written for piece in task.pieces]
        self.counters["BYTES_WRITTEN"] = sum(piece.size for piece in pieces)
        destination.gather(run, pieces)

    def _execute(self, phase: str, tasks: list[BandTask]) -> list[Written]:
        written = self._run.execute(phase, tasks)
        self.counters["REDUCE_OUTPUT_RECORDS"] = sum(task.cells for task in written)
        return written
