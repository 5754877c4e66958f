"""Formats that read batches of columns, and Arrow tables as a job's input."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

from fastmr._ext.table.dicts import DictsReader
from fastmr.errors import UsageError
from fastmr.formats.arrow.library import load_pyarrow
from fastmr.formats.base import InputFormat, Split

_ROWS_AS_OBJECTS = 1 << 10
_FILE_BYTES = 2 << 20


class ColumnarInputFormat(InputFormat):
    """A record for each row: its number in the file, from 0, and a dict."""

    gives_rows = True

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        """(the first row's number, a pyarrow RecordBatch), of about `memory` bytes at most."""
        raise NotImplementedError

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        reader = DictsReader(self._as_lists(split))
        split.reader = weakref.proxy(reader)
        return reader

    def _as_lists(self, split: Split) -> Iterator[tuple[int, int, dict[str, list[Any]]]]:
        for first, batch in self.batches(split, _FILE_BYTES):
            for start in range(0, len(batch), _ROWS_AS_OBJECTS):
                some = batch.slice(start, _ROWS_AS_OBJECTS)
                yield first + start, len(some), some.to_pydict()


class ArrowStreamFormat(ColumnarInputFormat):
    """Scratch files in Arrow's stream format. A split's layout is its first row's number."""

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        with split.open() as stream:
            yield split.layout, load_pyarrow().ipc.open_stream(stream.read()).read_next_batch()


def arrow_source(table: Any, scratch: str) -> tuple[list[Split], InputFormat]:
    """Copy a table, data frame or stream of batches to where tasks can read it."""
    pa, splits, rows = load_pyarrow(), [], 0
    from fastmr._ext.task.column_arrow import without_views

    try:
        reader = pa.RecordBatchReader.from_stream(table)
    except pa.ArrowInvalid:
        raise UsageError(f"a {type(table).__name__} is not a table, so not an input") from None
    for whole in reader:
        whole = whole.cast(pa.schema(without_views(pa.struct(whole.schema))))
        step = max(1, _FILE_BYTES * len(whole) // max(whole.nbytes, 1))
        for start in range(0, len(whole), step):
            descriptor, path = tempfile.mkstemp(prefix="table-", dir=scratch)
            with open(descriptor, "wb") as file, pa.ipc.new_stream(file, whole.schema) as writer:
                writer.write_batch(whole.slice(start, step))
            splits.append(Split(path, os.path.getsize(path), "<table>", rows + start))
        rows += len(whole)
    return splits, ArrowStreamFormat()
