"""Parquet in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from fastmr._ext.table.cells import Cells
from fastmr.errors import JobError, brief
from fastmr.formats import storage
from fastmr.formats.arrow.building import to_batch
from fastmr.formats.arrow.library import load_pyarrow, require_pyarrow
from fastmr.formats.arrow.reading import ColumnarInputFormat
from fastmr.formats.base import Split
from fastmr.formats.rows import column_names

_MAX_BATCH_ROWS = 1 << 16
_PROBE_ROWS = 64
_MIN_READ_BYTES, _MAX_READ_BYTES = 16 << 10, 1 << 20  # for each column


class ParquetInputFormat(ColumnarInputFormat):
    """A record for each row: its number in the file, and a dict of all or the chosen `columns`.

    A batch mapper gets the text columns named in `dictionary` as Arrow dictionaries, which is
    faster where they have few distinct values. With `partitions`, a folder named as in
    `day=2024-01-31` gives a column.
    """

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        dictionary: Sequence[str] | None = None,
        partitions: bool = True,
    ) -> None:
        require_pyarrow()
        self.columns, self.dictionary = column_names(columns), column_names(dictionary)
        self.partitions = partitions

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return file.cut(size)  # each task finds its own row groups, so the driver reads nothing

    def batches(self, split: Split, memory: int) -> Iterator[tuple[int, Any]]:
        pa = load_pyarrow()
        # A name such as `rows.parquet.gzip` tells of the codec inside the file.
        with storage.open_input(split.path, split.on_read, split.end) as stream:
            try:
                yield from self._batches(split, stream, memory)
            except (pa.ArrowException, OSError) as error:
                raise JobError(f"{split.name}: not valid Parquet: {error}") from None

    def _batches(self, split: Split, stream: IO[bytes], memory: int) -> Iterator[tuple[int, Any]]:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(stream)
        names = file.schema_arrow.names
        found = _partitions(split.name) if self.partitions else ()
        folders = {name: value for name, value in found if name not in names}
        for name in (*(self.columns or ()), *(self.dictionary or ())):
            if name not in names and name not in folders:
                raise JobError(f"{split.name} has no column {name!r}; it has {brief(names)}")
        stored = [name for name in self.columns or names if name not in folders]
        if twice := [name for name in stored if file.schema_arrow.get_field_index(name) < 0]:
            raise JobError(f"{split.name}: two columns are named {twice[0]!r}")
        leaves = _leaves(file.metadata.schema, stored)
        file = ParquetFile(
            stream,
            metadata=file.metadata,
            read_dictionary=[name for name in self.dictionary or () if name in stored],
            buffer_size=max(min(memory // max(len(leaves), 1), _MAX_READ_BYTES), _MIN_READ_BYTES),
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 would wrap around
            page_checksum_verification=True,
        )
        row_bytes = None
        for number, first in _own_groups(split, file.metadata):
            row_bytes = row_bytes or _first_row_bytes(file, number, stored)
            stored_bytes = _stored_row_bytes(file.metadata.row_group(number), leaves)
            rows = max(min(memory // max(row_bytes, stored_bytes), _MAX_BATCH_ROWS), 1)
            for batch in file.iter_batches(rows, [number], stored, use_threads=False):
                yield first, self._with_folders(batch, folders)
                first += len(batch)

    def _with_folders(self, batch: Any, folders: dict[str, str | None]) -> Any:
        for name, value in folders.items():
            if not self.columns or name in self.columns:
                batch = batch.append_column(name, _repeated(value, len(batch)))
        return batch


def _leaves(schema: Any, names: list[str]) -> list[int]:
    """The numbers of the flat columns that the named ones are stored in."""
    wanted, within = set(names), tuple(f"{name}." for name in names)
    paths = (schema.column(number).path for number in range(len(schema)))
    return [at for at, path in enumerate(paths) if path in wanted or path.startswith(within)]


def _stored_row_bytes(group: Any, leaves: list[int]) -> int:
    chunks = map(group.column, leaves)
    size = sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks)
    return int(size // group.num_rows)


def _first_row_bytes(file: Any, group: int, names: list[str]) -> int:
    """What rows take once read. A file does not say, as it stores a repeated string only once."""
    first = next(file.iter_batches(_PROBE_ROWS, [group], names, use_threads=False))
    is_shared = load_pyarrow().types.is_dictionary
    size = sum(column.nbytes for column in first.columns if not is_shared(column.type))
    return int(size // len(first) + 1)


def _repeated(text: str | None, count: int) -> Any:
    """By way of buffers, as `pyarrow.scalar` would import pandas."""
    pa = load_pyarrow()
    if text is None:
        return pa.nulls(count, pa.string())
    return pa.repeat(to_batch({"": Cells([text])}, 1)[""][0], count)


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
