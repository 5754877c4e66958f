"""Takes an array, or anything that a job takes as input, to a Table."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.blocks.reading import (
    MAX_WIDTH,
    Agreement,
    Columns,
    NumbersInputFormat,
    RawOutputFormat,
    RowMapper,
    pick_columns,
)
from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.tables import ArrayTable, FileTable, Table
from fastmr.counters import ENGINE_COUNTERS
from fastmr.engine.output.destinations import Destination
from fastmr.engine.phases import StepRunner
from fastmr.engine.plan import Source
from fastmr.engine.run import Run
from fastmr.engine.scratch import unique_name
from fastmr.engine.session import INLINE_BYTES
from fastmr.engine.splitting import total_work
from fastmr.engine.tasks import ScratchFile
from fastmr.errors import UsageError, brief
from fastmr.formats.memory import Records
from fastmr.formats.table import TableInputFormat
from fastmr.formats.table.layout import as_columns
from fastmr.formats.text import TextInputFormat
from fastmr.formats.typed import TypedOutputFormat
from fastmr.inputs import Input, find_sources
from fastmr.job import Job
from fastmr.result import Result

_COPIED_NUMBERS = 1 << 17
[_MAP_ONLY] = Job(reducers=0).steps


class Reading(NamedTuple):
    """How to read a table; see TableInputFormat."""

    columns: Columns = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    errors: str = "strict"

    @property
    def needs_names(self) -> bool:
        return any(isinstance(column, str) for column in as_columns(self.columns or ()))


class Loader:
    """Looks at the input when it is made, and reads it in `load`, once the run has started."""

    def __init__(self, run: Run, input: Any) -> None:
        self.counters = Counter(dict.fromkeys(ENGINE_COUNTERS, 0))
        self.names: Sequence[str] = ()  # of the columns that were read, if they have any
        self._run, self._in_place = run, False
        self._array = None if _is_job_input(input) else input
        self.sources = find_sources(input, run) if self._array is None else []

    def start_trusted(self) -> None:
        """Start the run for fastmr's own kernels, which may read an array where it lies."""
        has_user_code = any(source.format or source.mapper for source in self.sources)
        is_quick = not has_user_code and total_work(self.sources) <= INLINE_BYTES
        self._in_place = is_quick and self._run.options.executor in ("local", "inline")
        self._run.start(inline=self._in_place, threads=True)

    def load(self, reading: Reading, limit: int | None = None) -> Table:
        if self._array is None:
            return self._parse(reading, limit)
        table = ArrayTable(self._rows(reading)[:limit])
        self.counters["MAP_INPUT_RECORDS"] = table.shape[0]
        return table if self._in_place else self._copy(table)

    def read_all(self, reading: Reading) -> NDArray[np.float64]:
        """A small table, as an array of the driver's."""
        if self._array is not None:
            return np.array(self._rows(reading), np.float64, order="C")
        table = self._parse(reading, None)
        return BlockSet(self._run, table).take(np.arange(table.shape[0]))

    def _rows(self, reading: Reading) -> NDArray[Any]:
        rows, self.names = _as_rows(self._array, reading.columns)
        return rows

    def _copy(self, table: Table) -> Table:
        count, width = table.shape
        step = _COPIED_NUMBERS // width + 1
        path = os.path.join(self._run.scratch.path, unique_name("rows-"))
        with open(path, "xb") as file:
            for start in range(0, count, step):
                file.write(table.read(start, start + step).astype(np.float64, copy=False).data)
        return FileTable([(ScratchFile(path), count)], width)

    def _parse(self, reading: Reading, limit: int | None) -> Table:
        destination = Destination(RawOutputFormat(), may_divide=True)
        runner = StepRunner(self._run, _MAP_ONLY, destination)
        files = NumbersInputFormat(TableInputFormat(*reading), reading.columns)
        mapped = runner.map([self._prepare(each, reading, files) for each in self.sources], limit)
        agreement = Agreement()
        for name in sorted(runner.counters.keys() - ENGINE_COUNTERS):
            if name.startswith("["):  # from RowMapper, as only tasks see the width of records
                agreement.check("a part of the input", *json.loads(name))
                del runner.counters[name]
        del runner.counters["MAP_OUTPUT_RECORDS"], runner.counters["MAP_OUTPUT_BYTES"]  # chunks
        self.counters.update(runner.counters)
        self.names = agreement.names
        pieces = [piece for task in mapped for piece in task.pieces if piece.size]
        counted = [
            (ScratchFile(str(each.path)), each.size // 8 // agreement.width) for each in pieces
        ]
        return FileTable(counted, agreement.width)

    def _prepare(self, source: Source, reading: Reading, default: NumbersInputFormat) -> Source:
        if source.mapper:
            source = self._run_mapper(source, reading)
        reader = source.format
        if reader is None:
            return Source(source.files, default, RowMapper(None))
        if type(reader) is TextInputFormat and reader.delimiter is None:
            reader = TableInputFormat(*reading).with_decoding(reader.encoding, reader.errors)
        elif type(reader) is not TableInputFormat or reading.columns:
            return Source(source.files, reader, RowMapper(reading.columns))
        return Source(source.files, NumbersInputFormat(reader, reading.columns), RowMapper(None))

    def _run_mapper(self, source: Source, reading: Reading) -> Source:
        destination = Destination(TypedOutputFormat(), may_divide=True)
        text = TextInputFormat(reading.encoding, reading.errors)
        runner = StepRunner(self._run, _MAP_ONLY._replace(input_format=text), destination)
        runner.process([source])
        own = runner.counters.keys() - ENGINE_COUNTERS | {"BAD_RECORDS"}
        self.counters.update({name: runner.counters[name] for name in own})
        return Result(self._run, destination, None, []).source()


def _is_job_input(input: Any) -> bool:
    if isinstance(input, list | tuple):
        return bool(input) and _is_job_input(input[0])
    return input is None or isinstance(input, str | os.PathLike | Input | Records | Result)


def _as_rows(numbers: Any, columns: Columns) -> tuple[NDArray[Any], list[str]]:
    """An array, a list of lists or a data frame, and its names. A flat one is a column."""
    names = list(map(str, getattr(numbers, "column_names", getattr(numbers, "columns", ()))))
    try:
        if hasattr(numbers, "fill_value"):  # or the masked numbers would count
            numbers = numbers.astype(np.float64).filled(np.nan)
        array = np.asarray(numbers)
        array = array[:, None] if array.ndim == 1 else array
        if columns and array.ndim == 2:
            picked = list(pick_columns(columns, names, array.shape[1], "the array"))
            array, names = array[:, picked], names and [names[place] for place in picked]
        if array.dtype.kind == "O" and array.ndim == 2:
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"expected rows of numbers: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not 0 < array.shape[1] <= MAX_WIDTH:
        raise UsageError(
            f"expected a path, or rows of 1 to {MAX_WIDTH:,} real numbers, not {brief(numbers)}"
        )
    return array, names
