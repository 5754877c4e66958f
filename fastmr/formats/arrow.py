"""Arrow tables as a job's input and result, and what the formats of columns share."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from fastmr.errors import JobError, UsageError, missing_extra
from fastmr.formats.base import InputFormat, Split
from fastmr.formats.rows import Row, as_row

BATCH_ROWS = 1 << 16
_ROWS_AS_OBJECTS = 1 << 10
_FILE_BYTES = 2 << 20


def require_pyarrow() -> None:
    """Without importing it, which is slow."""
    from importlib.util import find_spec

    if find_spec("pyarrow") is None:
        raise missing_extra("parquet", "Parquet, Arrow or a batch mapper")


def load_pyarrow() -> Any:
    try:
        import pyarrow
    except ImportError:
        require_pyarrow()
        raise
    return pyarrow


class ColumnarInputFormat(InputFormat):
    """A record for each row: its number in the file, from 0, and a dict."""

    gives_rows = True

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        """(the first row's number, a pyarrow RecordBatch), of about `memory` bytes at most."""
        raise NotImplementedError

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        split.reader = place = _Place()
        for first, batch in self.batches(split, _FILE_BYTES):
            for start in range(0, len(batch), _ROWS_AS_OBJECTS):
                rows = batch.slice(start, _ROWS_AS_OBJECTS).to_pylist()
                for place.row, row in enumerate(rows, first + start):
                    yield place.row, row


class _Place:
    row = 0

    def current_line(self) -> int:
        return self.row + 1


class ArrowStreamFormat(ColumnarInputFormat):
    """Scratch files in Arrow's stream format. A split's layout is its first row's number."""

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        with split.open() as stream:
            yield split.layout, load_pyarrow().ipc.open_stream(stream.read()).read_next_batch()


def arrow_source(table: Any, scratch: str) -> tuple[list[Split], InputFormat]:
    """Copy a table, data frame or stream of batches to where tasks can read it."""
    pa, splits, rows = load_pyarrow(), [], 0
    try:
        reader = pa.RecordBatchReader.from_stream(table)
    except pa.ArrowInvalid:
        raise UsageError(f"a {type(table).__name__} is not a table, so not an input") from None
    for whole in reader:
        whole = whole.cast(pa.schema(_without_views(pa.struct(whole.schema))))
        step = max(1, _FILE_BYTES * len(whole) // max(whole.nbytes, 1))
        for start in range(0, len(whole), step):
            descriptor, path = tempfile.mkstemp(prefix="table-", dir=scratch)
            with open(descriptor, "wb") as file, pa.ipc.new_stream(file, whole.schema) as writer:
                writer.write_batch(whole.slice(start, step))
            splits.append(Split(path, os.path.getsize(path), "<table>", rows + start))
        rows += len(whole)
    return splits, ArrowStreamFormat()


def _without_views(kind: Any) -> Any:
    """A slice of string views, which Polars gives, would carry all of the column's text."""
    pa = load_pyarrow()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        lists = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return lists(kind.value_field.with_type(_without_views(kind.value_type)))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def as_array(column: Any) -> Any:
    """One pyarrow Array, from any library's array; from a table, one of structs."""
    pa = load_pyarrow()
    if isinstance(column, pa.RecordBatch):
        column = column.to_struct_array()
    elif not isinstance(column, pa.Array):
        is_whole = hasattr(column, "__arrow_c_array__")
        column = pa.array(column) if is_whole else pa.chunked_array(column).combine_chunks()
    plain = _without_views(column.type)
    return column if plain == column.type else column.cast(plain)


def to_batch(rows: Sequence[Row], schema: Any = None) -> Any:
    """A RecordBatch with the schema, or else with every name that any row has."""
    pa = load_pyarrow()
    names = dict.fromkeys(name for row in rows for name in row)
    kinds = {field.name: field.type for field in schema} if schema else dict.fromkeys(names)
    if extra := names.keys() - kinds.keys():
        raise ValueError(f"the schema has no column {extra.pop()!r}")
    arrays = [_to_array(name, [row.get(name) for row in rows], kinds[name]) for name in kinds]
    if schema:
        return pa.record_batch(arrays, schema=schema)
    return pa.record_batch(arrays, names=[*map(str, kinds)])


def _to_array(name: str, items: list[Any], kind: Any) -> Any:
    pa = load_pyarrow()
    try:
        if kind is not None and "int" not in str(kind):
            return pa.array(items, kind)
        if kind is not None and all(item is None or type(item) is int for item in items):
            return pa.array(items, kind)
        # Given an integer type, pyarrow would cut the fraction off a float. A cast refuses to.
        array = pa.array(items if kind and "list" in str(kind) else _with_structs(items))
        if pa.types.is_binary(array.type) and str in map(type, items):
            raise TypeError("it mixes str and bytes")
        return array if kind is None else array.cast(kind)
    except (pa.ArrowException, OverflowError, TypeError) as error:
        raise ValueError(f"column {name!r} does not fit one Arrow type: {error}") from None


def _with_structs(items: list[Any]) -> list[Any]:
    """Tuples become structs with fields `_1`, `_2` and so on, as their items differ in type."""

    def convert(item: Any) -> Any:
        if type(item) is not tuple:
            return item
        return {f"_{at}": convert(part) for at, part in enumerate(item, 1)}

    return [*map(convert, items)] if tuple in map(type, items) else items


def to_table(records: Iterable[tuple[Any, Any]]) -> Any:
    """A dict under the key None is a row; any other record has the columns `key` and `value`."""
    pa, rows, tables = load_pyarrow(), (as_row(*record) for record in records), []
    try:
        while some := list(islice(rows, BATCH_ROWS)):
            tables.append(pa.table(to_batch(some)))
        empty = pa.table({"key": [], "value": []})
        return pa.concat_tables(tables or [empty], promote_options="permissive")
    except (ValueError, pa.ArrowException) as error:
        raise JobError(f"this result is no table: {error}") from None
