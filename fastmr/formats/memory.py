"""Records that are already in memory, as an input."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastmr.errors import UsageError, brief
from fastmr.formats.base import InputFormat, Split

# What a record counts for in planning; measuring each would cost as much as mapping it.
_NOMINAL_BYTES = 100


class Records(InputFormat):
    """(key, value) pairs, or a dict, as a job's input."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]] | Mapping[Any, Any]) -> None:
        self._pairs = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
        for pair in self._pairs:
            if not (isinstance(pair, tuple) and len(pair) == 2):
                raise UsageError(f"Records takes (key, value) tuples, not {brief(pair)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Records, ((),)  # each split carries its own pairs

    def file(self) -> Split:
        return Slice(self._pairs, 0)

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        step = max(1, size // _NOMINAL_BYTES)
        starts = range(0, max(1, len(file.layout)), step)
        return [Slice(file.layout[start : start + step], start) for start in starts]

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return list(split.layout)


class Slice(Split):
    """Some of the pairs. It has no file, and so no path."""

    def __init__(self, pairs: list[tuple[Any, Any]], first: int) -> None:
        super().__init__("", len(pairs) * _NOMINAL_BYTES, "<records>", pairs)
        self._first = first

    def current_line(self, record_number: int) -> int:
        return self._first + record_number
