"""What matmul gives back."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fastmr.counters import ENGINE_COUNTERS
from fastmr.driver import Output
from fastmr.engine.plan import Source
from fastmr.engine.run import Run
from fastmr.formats.base import Split
from fastmr.jobs.matmul.files import FileOperand
from fastmr.jobs.matmul.formats import BlockInputFormat, MatrixInputFormat
from fastmr.jobs.matmul.frame import Frame
from fastmr.jobs.matmul.matrix import Matrix, Room
from fastmr.jobs.matmul.operands import Operand, StoredOperand
from fastmr.result import Result

if TYPE_CHECKING:
    from fastmr.jobs.matmul.held import Held


class Product(Result):
    """A result that iterates as ((row, column), value), and can be an operand in its turn."""

    def __init__(
        self,
        run: Run,
        target: Output,
        counters: Counter[str],
        frame: Frame,
        is_float: bool,
        kept: Matrix | None,
    ) -> None:
        super().__init__(run, target.destination, target.path, [counters])
        self.shape = frame.rows.size, frame.columns.size
        self._frame, self._is_float, self._kept = frame, is_float, kept
        self._options = run.options._replace(resume=False)

    def source(self) -> Source:
        if self._kept is None:
            return super().source()
        self._kept = Matrix(block.saved(self._scratch.path) for block in self._kept.blocks)
        files = [Split(path, size, "<product>") for path, size in self._kept.files.items()]
        return Source(files, BlockInputFormat(self._is_float))

    def operand(self) -> Operand:
        if self._kept is None:
            return FileOperand([self.source()], MatrixInputFormat(), self._frame)
        return StoredOperand(self._kept, self._frame, self._is_float)

    def to_numpy(self) -> Any:
        """A full array of int64 or float64, whose row 0 is the product's row 1."""
        from fastmr.jobs.matmul.export import to_numpy

        with self._matrix() as matrix:
            return to_numpy(matrix.blocks, self.shape, self._is_float)

    def to_scipy(self) -> Any:
        """A `csr_array`, or a `coo_array` if there are many millions more rows than cells."""
        from fastmr.jobs.matmul.export import to_scipy

        with self._matrix() as matrix:
            return to_scipy(matrix.blocks, self.shape, self._is_float, self._options.workers)

    @contextmanager
    def _matrix(self) -> Iterator[Matrix]:
        self._frame.refuse_zero("become an array")
        if self._kept is not None:
            yield self._kept
            return
        with Run(self._options) as run:
            yield self._pack(run)

    def _pack(self, run: Run) -> Matrix:
        run.start(inline=True)
        operand = self.operand()
        operand.read(run, Counter())
        return operand.pack(run, self._is_float, Room())


class HeldProduct(Product):
    """The product of two arrays. It becomes blocks only if it is read as records."""

    def __init__(self, run: Run, target: Output, cells_in: int, frame: Frame, held: Held) -> None:
        counters = Counter(dict.fromkeys(ENGINE_COUNTERS, 0))
        counters["MAP_INPUT_RECORDS"], counters["REDUCE_OUTPUT_RECORDS"] = cells_in, held.cells
        super().__init__(run, target, counters, frame, held.is_float, None)
        self._held = held

    def source(self) -> Source:
        if self._kept is None:
            with Run(self._options) as run:
                self._kept, self._scratch = self._pack(run), run.scratch
                run.keeps_scratch = True
        return super().source()

    def operand(self) -> Operand:
        from fastmr.jobs.matmul.arrays import ArrayOperand

        return ArrayOperand(self._held.as_array(self._options.workers), self._frame.name)

    def to_numpy(self) -> Any:
        return self._held.to_numpy(self._options.workers)

    def to_scipy(self) -> Any:
        return self._held.to_scipy(self._options.workers)
