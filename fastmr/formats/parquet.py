"""Parquet, by way of pyarrow."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from fastmr.errors import JobError, UsageError, brief
from fastmr.formats.arrow import (
    BATCH_ROWS,
    ColumnarInputFormat,
    load_pyarrow,
    require_pyarrow,
    to_batch,
)
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.rows import Row, RowsAsRecords, as_row, column_names

COMPRESSIONS = ("snappy", "zstd", "gzip", "lz4", "brotli", "none")
_READ_BYTES = 1 << 20
_GROUP_BYTES = 8 << 20  # of rows held in Arrow's form before they are written
_MAX_HELD_ROWS = 1 << 12  # as Python objects


class ParquetInputFormat(ColumnarInputFormat):
    """A record for each row: its number in the file, and a dict of all or the chosen `columns`.

    A batch mapper gets the text columns named in `dictionary` as Arrow dictionaries, which is
    faster where they have few distinct values.
    """

    def __init__(
        self, columns: Sequence[str] | None = None, dictionary: Sequence[str] | None = None
    ) -> None:
        require_pyarrow()
        self.columns, self.dictionary = column_names(columns), column_names(dictionary)

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return file.cut(size)  # each task finds its own row groups, so the driver reads nothing

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        pa = load_pyarrow()
        with split.open() as stream:
            try:
                yield from self._batches(split, stream, memory)
            except (pa.ArrowException, OSError) as error:
                raise JobError(f"{split.name}: not valid Parquet: {error}") from None

    def _batches(self, split: Split, stream: IO[bytes], memory: int) -> Iterator[tuple[int, Any]]:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(stream)
        names = file.schema_arrow.names
        folders = {name: value for name, value in _partitions(split.name) if name not in names}
        for name in (*(self.columns or ()), *(self.dictionary or ())):
            if name not in names and name not in folders:
                raise JobError(f"{split.name} has no column {name!r}; it has {brief(names)}")
        stored = [name for name in self.columns or names if name not in folders]
        file = ParquetFile(
            stream,
            metadata=file.metadata,
            read_dictionary=[name for name in self.dictionary or () if name in stored],
            buffer_size=_READ_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        for number, first in _own_groups(split, file.metadata):
            group = file.metadata.row_group(number)
            rows = min(memory * group.num_rows // max(self._bytes_of(group), 1), BATCH_ROWS)
            for batch in file.iter_batches(max(rows, 1), [number], stored, use_threads=False):
                yield first, self._with_folders(batch, folders)
                first += len(batch)

    def _with_folders(self, batch: Any, folders: dict[str, str | None]) -> Any:
        pa = load_pyarrow()
        for name, value in folders.items():
            if not self.columns or name in self.columns:
                column = pa.repeat(pa.scalar(value, pa.string()), len(batch))
                batch = batch.append_column(name, column)
        return batch

    def _bytes_of(self, group: Any) -> int:
        """About what the chosen columns of a row group take in memory."""
        chunks = map(group.column, range(group.num_columns))
        return sum(
            max(chunk.total_uncompressed_size, 8 * chunk.num_values)
            for chunk in chunks
            if not self.columns or chunk.path_in_schema.startswith(self.columns)
        )


def _partitions(path: str) -> Iterator[tuple[str, str | None]]:
    """The columns that Hive and Spark keep in folder names, as in `day=2024-01-31/part.parquet`."""
    from urllib.parse import unquote

    for folder in path.split("/")[:-1]:
        name, _, value = folder.partition("=")
        if name and value:
            yield unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _own_groups(split: Split, metadata: Any) -> Iterator[tuple[int, int]]:
    """(number, first row) of the row groups whose middle lies in the split's share of the rows."""
    first = 0
    for number in range(metadata.num_row_groups):
        rows = metadata.row_group(number).num_rows
        if (
            rows
            and split.start <= (first + rows // 2) * split.size // metadata.num_rows < split.end
        ):
            yield number, first
        first += rows


class ParquetOutputFormat(OutputFormat):
    """A dict under the key None is a row; any other record has the columns `key` and `value`.

    Without a `schema` (pyarrow's), each part takes its columns and types from its first rows.
    """

    extension = ".parquet"

    def __init__(self, compression: str | None = "snappy", schema: Any = None) -> None:
        require_pyarrow()
        self.compression = (compression or "none").lower()
        if self.compression not in COMPRESSIONS:
            choices = ", ".join(COMPRESSIONS)
            raise UsageError(f"unknown Parquet compression {compression!r}; choose from {choices}")
        self.schema = None if schema is None else load_pyarrow().schema(schema)

    def writer(self, stream: IO[bytes]) -> "_Writer":
        return _Writer(stream, self.compression, self.schema)

    def input_format(self) -> InputFormat:
        return RowsAsRecords(ParquetInputFormat())


class _Writer:
    def __init__(self, stream: IO[bytes], compression: str, schema: Any) -> None:
        self._stream, self._compression, self._schema = stream, compression, schema
        self._file: Any = None
        self._rows: list[Row] = []
        self._row_limit = 16  # grows while rows prove small
        self._tables: list[Any] = []
        self._bytes = 0

    def write(self, key: Any, value: Any) -> None:
        self._rows.append(as_row(key, value))
        if len(self._rows) >= self._row_limit:
            self._convert()
            if self._bytes >= _GROUP_BYTES:
                self._write_group()

    def close(self) -> None:
        try:
            if self._rows or not (self._file or self._tables):
                self._convert()
            if self._tables:
                self._write_group()
        except ValueError as error:
            raise JobError(f"the Parquet output failed: {error}") from None
        self._file.close()

    def _convert(self) -> None:
        table = load_pyarrow().table(to_batch(self._rows, self._schema))
        self._rows.clear()
        self._tables.append(table)
        self._bytes += table.nbytes
        if table.nbytes < _GROUP_BYTES // 32:
            self._row_limit = min(2 * self._row_limit, _MAX_HELD_ROWS)

    def _write_group(self) -> None:
        from pyarrow.parquet import ParquetWriter

        pa = load_pyarrow()
        earlier = [self._file.schema.empty_table()] if self._file else []
        try:
            table = pa.concat_tables(earlier + self._tables, promote_options="permissive")
            if earlier and table.schema != earlier[0].schema:
                raise TypeError(f"{_change(earlier[0].schema, table.schema)} after the first rows")
            if not table.num_columns:
                table = pa.table({"key": [], "value": []})
            self._file = self._file or ParquetWriter(
                self._stream, table.schema, compression=self._compression, write_page_checksum=True
            )
        except (pa.ArrowException, TypeError) as error:
            raise ValueError(f"{error}; give ParquetOutputFormat a schema=") from None
        self._file.write_table(table)
        self._tables, self._bytes = [], 0


def _change(before: Any, after: Any) -> str:
    field = next(field for field in after if field not in list(before))
    return f"column {field.name!r} first needs the type {field.type}"
