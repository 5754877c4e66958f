"""An operand in files: the engine sorts its cells, and tasks pack them into blocks."""

from collections import Counter
from collections.abc import Sequence

from fastmr._ext.matmul.mapper import ENTRIES, FLOATS, HUGE_INTEGERS, CellMapper
from fastmr._ext.matmul.records import row_key
from fastmr.engine.output.destinations import Destination
from fastmr.engine.phases import StepRunner
from fastmr.engine.plan import Source
from fastmr.engine.ranges import cut_parts
from fastmr.engine.run import Run
from fastmr.errors import JobError, UsageError
from fastmr.formats.base import OutputFormat, Split
from fastmr.formats.text import TextInputFormat
from fastmr.job import Job
from fastmr.jobs.matmul.formats import MatrixInputFormat
from fastmr.jobs.matmul.frame import Axis, Frame
from fastmr.jobs.matmul.market import Header
from fastmr.jobs.matmul.matrix import Matrix, Room
from fastmr.jobs.matmul.operands import Operand, pack_with
from fastmr.jobs.matmul.shuffle import PackTask, segment_bits


class FileOperand(Operand):
    """`known` is the frame that the files are said to have."""

    def __init__(
        self, sources: Sequence[Source], reader: MatrixInputFormat, known: Frame | None = None
    ) -> None:
        if not all(isinstance(source.format or reader, TextInputFormat) for source in sources):
            raise UsageError("a matrix is text files, an array or an earlier product")
        self.sources = [Source(source.files) for source in sources]
        self._files = [file for source in sources for file in source.files]
        self._reader, self._known = reader, known
        names = [file.name for file in self._files] or ["an empty folder"]
        self._name = names[0] + (f" to {names[-1]}" if names[1:] else "")

    def read(self, run: Run, counters: Counter[str]) -> bool:
        self._segment_bits = segment_bits(run.planning.task_memory)
        [self._step] = Job(CellMapper(self._segment_bits), input_format=self._reader).steps
        destination = Destination(OutputFormat(), may_divide=True)  # nothing goes there
        runner = StepRunner(run, self._step, destination)
        mapped = runner.map(self.sources)
        self._spills = runner.merge([spill for task in mapped for spill in task.spills])
        is_float = runner.counters.pop(FLOATS, 0) > 0
        self._has_huge = runner.counters.pop(HUGE_INTEGERS, 0) > 0
        for file in self._files:
            if header := file.layout.extra:
                self._take_header(file, header, runner.counters, run)
                is_float |= header.is_float
        counters.update({name: n for name, n in runner.counters.items() if ENTRIES not in name})
        return is_float

    def _take_header(self, file: Split, header: Header, counters: Counter[str], run: Run) -> None:
        found = counters[ENTRIES + file.name]
        found += sum(error.path == file.name for error in run.bad_records)
        if found != header.entries * sum(other.name == file.name for other in self._files):
            raise JobError(f"{file.name} declares {header.entries:,} entries, but has {found:,}")
        frame = Frame(file.name, Axis(header.rows, True), Axis(header.columns, True))
        known = self._known = self._known or frame
        if (known.rows.size, known.columns.size) != (header.rows, header.columns):
            raise JobError(f"{known} and {frame} are parts of one matrix, but differ in shape")

    def pack(self, run: Run, is_float: bool, room: Room) -> Matrix:
        if self._has_huge and not is_float:
            raise JobError(
                f"integer overflow: a value in {self._name} does not fit 64 bits. "
                "To compute in float64, write any one value as a float, such as 1.0"
            )
        runs, total = [spill.path for spill in self._spills], sum(s.size for s in self._spills)
        [ranges] = cut_parts(self._step, self._spills, total // run.planning.workers + 1)
        sizes = Counter[bytes]()
        for keys in ranges:
            sizes[row_key(keys.lower)] += keys.size
        bounds = zip(sizes, [*list(sizes)[1:], None], strict=True)
        matrix = pack_with(
            run,
            (
                PackTask(runs, lower, upper, sizes[lower], self._segment_bits, is_float)
                for lower, upper in bounds
            ),
        )
        run.discard(runs)
        if not matrix.cells:
            run.notes[f"{self._name} has no cells"] = None
        self.frame = self._frame_of(matrix)
        return matrix

    def _frame_of(self, matrix: Matrix) -> Frame:
        seen = Frame(self._name, Axis(matrix.last_row, False), Axis(matrix.last_column, False))
        frame = self._known or seen
        if matrix.last_row > frame.rows.size or matrix.last_column > frame.columns.size:
            raise JobError(
                f"{self._name} has cells up to row {matrix.last_row:,} and column "
                f"{matrix.last_column:,}, outside the declared shape of {frame}"
            )
        has_zero = 0 in (matrix.first_row, matrix.first_column)
        return frame._replace(zero_in=frame.zero_in or (self._name if has_zero else None))
