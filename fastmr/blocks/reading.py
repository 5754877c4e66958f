"""The map step that turns any input into files of float64 rows."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import CompiledMapper
from fastmr.errors import JobError, UsageError, brief
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.npy import NpyLayout, read_npy, settle_npy
from fastmr.formats.table import TableInputFormat
from fastmr.formats.table.layout import as_columns
from fastmr.formats.table.reading import find_column

Columns = str | Sequence[str | int] | None
Chunk = NDArray[np.float64]
MAX_WIDTH = 1_000_000
_CHUNK_NUMBERS = 1 << 15


def pick_columns(columns: Columns, names: Sequence[str], width: int, source: str) -> Sequence[int]:
    """The places, from 0, of the columns that are wanted of rows that are not text."""
    if not columns:
        return range(width)
    picked = []
    for column in as_columns(columns):
        place = column - 1 if isinstance(column, int) else find_column(names, column)
        if place is None or place >= width:
            raise UsageError(f"{source} has no column {brief(column)}")
        picked.append(place)
    return picked


class Agreement:
    """Checks that all rows are alike, and keeps their width and the names of their columns."""

    def __init__(self) -> None:
        self.width = 0
        self._first, self.names = "", tuple[str, ...]()

    def check(self, source: str, width: int, names: Sequence[str] = ()) -> None:
        if width > MAX_WIDTH:
            raise JobError(f"{source} has rows of {width:,} numbers; the limit is {MAX_WIDTH:,}")
        if not self.width:
            self.width, self._first = width, source
        if width != self.width:
            raise JobError(
                f"{source} has rows of {width} numbers, and {self._first} of {self.width}"
            )
        self.names = self.names or tuple(names)
        check_order(source, names, self.names)


def check_order(source: str, names: Sequence[str], earlier: Sequence[str]) -> None:
    """Columns may be named otherwise than earlier ones, but no name may have moved."""
    known = [name.casefold() for name in earlier]
    pairs, anywhere = zip(map(str.casefold, names), known, strict=False), set(known)
    if any(name != expected and name in anywhere for name, expected in pairs):
        raise JobError(
            f"{source} has the columns {', '.join(names)}, after {', '.join(earlier)}; "
            "name the ones to use with --columns (columns=)"
        )


class NumbersInputFormat(InputFormat):
    """Tables in text, and .npy files."""

    def __init__(self, text: TableInputFormat, columns: Columns) -> None:
        self.text, self._columns, self._agreement = text, columns, Agreement()

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        if layout := settle_npy(file):
            file.layout = layout
            self._agreement.check(file.name, len(self._picked(file)))
            return file.cut(size)
        splits = list(self.text.splits(file, size))
        if splits and splits[0].layout.columns:
            self._agreement.check(file.name, len(splits[0].layout.columns), splits[0].layout.names)
        return splits

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        return ((None, row) for chunk in self.chunks(split) for row in chunk)

    def chunks(self, split: Split) -> Iterator[Chunk]:
        """Each is valid until the next."""
        return self._npy(split) if isinstance(split.layout, NpyLayout) else self._table(split)

    def _picked(self, split: Split) -> Sequence[int]:
        return pick_columns(self._columns, (), split.layout.width, split.name)

    def _table(self, split: Split) -> Iterator[Chunk]:
        if width := len(split.layout.columns):
            reader, chunk = self.text.rows(split), np.empty((_CHUNK_NUMBERS // width + 1, width))
            while count := reader.read_into(chunk):
                yield chunk[:count]

    def _npy(self, split: Split) -> Iterator[Chunk]:
        picked = self._picked(split)
        for start, rows in read_npy(split, _CHUNK_NUMBERS):
            chunk = np.asarray(rows[:, list(picked)] if self._columns else rows, np.float64)
            if not (finite := np.isfinite(chunk)).all():
                for row in np.flatnonzero(~finite.all(axis=1)).tolist():
                    column = finite[row].argmin()
                    reason = f"expected a finite number, found {chunk[row, column]}"
                    split.reject(start + row + 1, f"field {picked[column] + 1}: {reason}")
                chunk = chunk[finite.all(axis=1)]
            yield chunk


class RowMapper(CompiledMapper):
    """Writes rows as bytes, and counts them under their width and names, in JSON."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._names: list[str] = []

    def map_split(self, split: Split, input_format: InputFormat, context: Context) -> int:
        if isinstance(input_format, NumbersInputFormat):
            chunks = input_format.chunks(split)
            self._names = [] if isinstance(split.layout, NpyLayout) else list(split.layout.names)
        else:
            chunks = self._records(split, input_format)
        rows = width = 0
        for chunk in chunks:
            context.write(None, chunk.tobytes())
            rows, width = rows + len(chunk), chunk.shape[1]
        if rows:
            context.count(json.dumps([width, self._names]), rows)
        return rows

    def _records(self, split: Split, input_format: InputFormat) -> Iterator[Chunk]:
        rows: list[list[float]] = []
        width = 0
        for number, (key, value) in enumerate(input_format.read(split), 1):
            is_empty = value is None or (isinstance(value, str) and not value)
            record = key if is_empty and not isinstance(key, int) else value
            try:
                row = self._row(record)
                if len(row) != (width := width or len(row)):
                    raise ValueError(f"expected {width} numbers, found {len(row)}")
            except ValueError as error:
                split.reject(split.current_line(number), f"{error}, in {brief(record)}")
                continue
            rows.append(row)
            if len(rows) * width >= _CHUNK_NUMBERS:
                yield np.array(rows)
                rows = []
        if rows:
            yield np.array(rows)

    def _row(self, record: Any) -> list[float]:
        if isinstance(record, str):  # as a job's text output has it
            with suppress(ValueError, RecursionError):
                record = json.loads(record if record.startswith(("[", "{")) else f"[{record}]")
        names = list(map(str, record)) if isinstance(record, Mapping) else []
        if names:
            fields = list(record.values())
        elif isinstance(record, Iterable) and not isinstance(record, str | bytes):
            fields = list(record)
        else:
            fields = [record]
        picked = pick_columns(self._columns, names, len(fields), "the record")
        if not picked:
            raise ValueError("expected numbers")
        row = [_number(fields[column], column) for column in picked]
        names = [names[column] for column in picked] if names else self._names
        if names != (self._names or names):
            raise ValueError(f"expected the fields {', '.join(self._names)}, in that order")
        self._names = names
        return row


def _number(field: Any, column: int) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(field)):
            return number
    raise ValueError(f"field {column + 1}: expected a finite number, found {brief(field)}")


class RawOutputFormat(OutputFormat):
    """The values, which are bytes, with nothing between them."""

    def writer(self, stream: IO[bytes]) -> _RawWriter:
        return _RawWriter(stream)


class _RawWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, key: Any, value: Any) -> None:
        self._stream.write(value)

    def close(self) -> None:
        pass
