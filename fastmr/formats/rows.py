"""How records become the rows of a table, and rows records again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fastmr.errors import UsageError, brief
from fastmr.formats.base import InputFormat, Split


def column_names(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    names = () if isinstance(columns, str) else tuple(columns)
    if not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"columns should be a list of names, not {brief(columns)}")
    return tuple(dict.fromkeys(names))


class RowsAsRecords(InputFormat):
    """Reads a job's output back: a row of just `key` and `value` is that record."""

    def __init__(self, rows: InputFormat) -> None:
        self._rows = rows

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return self._rows.splits(file, size)

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        for _, row in self._rows.read(split):
            if row.keys() == {"key", "value"}:
                yield _as_key(row["key"]), row["value"]
            else:
                yield None, row


def _as_key(key: Any) -> Any:
    """JSON has a list for a tuple, and Parquet a struct."""
    if isinstance(key, list | dict):
        return tuple(map(_as_key, key.values() if isinstance(key, dict) else key))
    return key
