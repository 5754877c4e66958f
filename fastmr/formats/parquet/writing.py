"""Parquet out."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, ClassVar
from weakref import WeakSet, finalize

from fastmr._ext.table.gatherer import RowGatherer
from fastmr.errors import JobError, UsageError
from fastmr.formats.arrow.building import pair_schema, to_batch
from fastmr.formats.arrow.library import load_pyarrow, require_pyarrow
from fastmr.formats.arrow.schemas import conform, is_plain, widest
from fastmr.formats.base import InputFormat
from fastmr.formats.inferring import InferringOutputFormat, Section
from fastmr.formats.parquet.reading import ParquetInputFormat
from fastmr.formats.rows import RowsAsRecords

COMPRESSIONS = ("snappy", "zstd", "gzip", "lz4", "brotli", "none")
_GROUP_BYTES = 32 << 20  # of rows held in Arrow's form before they are written
_BATCH_BYTES = 2 << 20
_ARRAY_BYTES = 512  # that an array takes besides its values
_BATCH_ROWS = 1 << 14
_DICTIONARY_BYTES = 256 << 10  # past this, a column of a row group is stored plainly


class ParquetOutputFormat(InferringOutputFormat):
    """A dict under the key None is a row; any other record has the columns `key` and `value`.

    Without a `schema` (pyarrow's), all parts get the columns and types that all rows need.
    """

    extension = ".parquet"

    def __init__(self, compression: str | None = "snappy", schema: Any = None) -> None:
        require_pyarrow()
        self.compression = (compression or "none").lower()
        if self.compression not in COMPRESSIONS:
            choices = ", ".join(COMPRESSIONS)
            raise UsageError(f"unknown Parquet compression {compression!r}; choose from {choices}")
        self.schema = None if schema is None else load_pyarrow().schema(schema)

    def writer(self, stream: IO[bytes]) -> _Writer:
        return _Writer(stream, self.compression, self.schema)

    def input_format(self) -> InputFormat:
        return RowsAsRecords(ParquetInputFormat(partitions=False))

    def common_schema(self, schemas: Sequence[bytes]) -> bytes:
        if len(schemas) == 1:  # which spares the driver its import of pyarrow
            return schemas[0]
        with _explained():
            return bytes(widest(map(_load_schema, schemas)).serialize())

    @contextmanager
    def rewriting(
        self, target: IO[bytes], schema: bytes
    ) -> Iterator[Callable[[IO[bytes], Section], None]]:
        from pyarrow.parquet import ParquetFile

        def rewrite(source: IO[bytes], section: Section) -> None:
            draft = ParquetFile(_Window(source, section), page_checksum_verification=True)
            for number in range(draft.num_row_groups):
                file.write_group(draft.read_row_group(number, use_threads=False).to_batches())

        with _explained():
            file = _File(target, self.compression, _load_schema(schema))
            yield rewrite
            file.close()


def _load_schema(data: bytes) -> Any:
    pa = load_pyarrow()
    return pa.ipc.read_schema(pa.py_buffer(data))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, load_pyarrow().ArrowException) as error:
        raise JobError(f"the Parquet output failed: {error}") from None


class _File:
    """One whole Parquet file, from where the stream stands."""

    def __init__(self, stream: IO[bytes], compression: str, schema: Any) -> None:
        from pyarrow.parquet import ParquetWriter

        self.schema, self._stream, self._start = schema, stream, stream.tell()
        self._stored = schema or pair_schema()  # without a column, rows could not be counted
        self._writer = ParquetWriter(
            stream,
            self._stored,
            compression=compression,
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
            write_page_checksum=True,
        )
        # If the job fails, pyarrow would still try to finish the file, and print its own error.
        finalize(self, setattr, self._writer, "is_open", False)

    def write_group(self, batches: list[Any]) -> None:
        if conformed := [conform(batch, self._stored) for batch in batches]:
            self._writer.write_table(load_pyarrow().Table.from_batches(conformed, self._stored))

    def close(self) -> Section:
        self._writer.close()
        return Section(self._start, self._stream.tell(), bytes(self.schema.serialize()))


class _Writer(RowGatherer):
    _open: ClassVar[WeakSet[_Writer]] = WeakSet()

    def __init__(self, stream: IO[bytes], compression: str, schema: Any) -> None:
        self._stream, self._compression, self._schema = stream, compression, schema
        self._file: _File | None = None
        self._batches: list[Any] = []
        self._bytes = 0
        self.sections: list[Section] = []
        self._open.add(self)
        self._allowance = _GROUP_BYTES
        super().__init__(_BATCH_BYTES)

    def allow(self, memory: int) -> None:
        """What all of the task's writers may hold, as it may have many named outputs."""
        self._allowance = memory
        self.memory = min(self._group_bytes() // 4, _BATCH_BYTES)

    def _group_bytes(self) -> int:
        return min(_GROUP_BYTES, self._allowance // len(self._open))

    def takes_rows(self, rows: Any) -> bool:
        """Whether `write_rows` can store this Arrow array with its own types."""
        pa = load_pyarrow()
        if not (pa.types.is_struct(rows.type) and rows.type.num_fields) or rows.null_count:
            return False
        if self._schema is not None:
            return bool(rows.type == pa.struct(self._schema))
        names = {field.name for field in rows.type if is_plain(field.type)}
        return len(names) == len(rows.type)

    def write_rows(self, rows: Any) -> int:
        """Returns the size of their values."""
        pa, size = load_pyarrow(), 0
        self.drain()
        with _explained():
            for start in range(0, len(rows), _BATCH_ROWS):
                # A copy, as an array may share its memory with one of NumPy that is reused.
                own = pa.concat_arrays([rows.slice(start, _BATCH_ROWS)])
                own.validate(full=True)
                size += sum(map(_size_of_values, columns := own.flatten()))
                self._add(pa.RecordBatch.from_arrays(columns, [field.name for field in own.type]))
        return size

    def drain(self) -> None:
        if len(self):
            with _explained():
                self._add(to_batch(*self.take(), self._schema))
            self.allow(self._allowance)

    def close(self) -> None:
        self.drain()
        with _explained():
            self.sections.append(self._write_group().close())
        self._open.discard(self)

    def _add(self, batch: Any) -> None:
        self._batches.append(batch)
        self._bytes += batch.get_total_buffer_size() + _ARRAY_BYTES * batch.num_columns
        if self._bytes >= self._group_bytes():
            self._write_group()

    def _write_group(self) -> _File:
        schema = self._schema
        if schema is None:
            earlier = [self._file.schema] if self._file else []
            schema = widest(earlier + [batch.schema for batch in self._batches])
        if self._file is None or schema != self._file.schema:
            if self._file:
                self.sections.append(self._file.close())
            self._file = _File(self._stream, self._compression, schema)
        self._file.write_group(self._batches)
        self._batches, self._bytes = [], 0
        return self._file


def _size_of_values(array: Any) -> int:
    """Unlike `nbytes`, it adds up alike however the rows are cut into batches."""
    if hasattr(array, "total_values_length"):
        return int(array.total_values_length)
    return len(array) * 8


class _Window(io.RawIOBase):
    """A section of a stream, as a file of its own. It is never read past its end."""

    def __init__(self, stream: IO[bytes], section: Section) -> None:
        self._stream, self._section = stream, section

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start, end, _ = self._section
        return self._stream.seek((start, self._stream.tell(), end)[whence] + offset) - start

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)
