"""Where the rows of a table of numbers are: in the caller's array, or in scratch files."""

import copy
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastmr._ext.base.mapping import Mapping
from fastmr.engine.tasks import ScratchFile

Rows = NDArray[np.floating[Any]]


def mapped(
    path: str, offset: int, size: int, dtype: DTypeLike, writable: bool = False
) -> NDArray[Any]:
    """`size` bytes of a file, which stay mapped for as long as the array lives."""
    buffer: Any = Mapping(path, offset, size, writable)
    return np.frombuffer(buffer, dtype)


class Table:
    shape: tuple[int, int]
    is_borrowed = False  # whether reading it takes no memory of ours

    def read(self, start: int, end: int) -> Rows:
        """Some rows: C-contiguous and read-only, as float32 or float64."""
        raise NotImplementedError

    def only(self, start: int, end: int) -> Self:
        """The same table, for a reader that needs no other rows than these."""
        return self


class ArrayTable(Table):
    """For tasks in this process. An array of another type or order is converted as it is read."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array, self.shape = array, (len(array), array.shape[1])
        self._type = np.float32 if array.dtype == np.float32 else np.float64
        self.is_borrowed = (
            array.dtype == self._type and array.flags.c_contiguous and array.flags.aligned
        )

    def read(self, start: int, end: int) -> Rows:
        rows: Rows = np.require(self._array[start:end], self._type, ("C", "A"))
        rows.flags.writeable = False
        return rows

    def take(self, numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        rows = self._array.take(numbers, 0) if self.is_borrowed else self._array[numbers]
        return np.ascontiguousarray(rows, np.float64)


class FileTable(Table):
    """Files of float64 rows, each with its number of rows."""

    def __init__(self, files: Sequence[tuple[ScratchFile, int]], width: int) -> None:
        self._files: list[str] = [file for file, count in files if count]
        self._starts = [0, *accumulate(count for _, count in files if count)]
        self.shape = (self._starts[-1], width)

    def read(self, start: int, end: int) -> Rows:
        first, *others = self._stretches(start, end)
        rows = np.concatenate([first, *others]) if others else first
        rows.flags.writeable = False
        return rows

    def only(self, start: int, end: int) -> Self:
        part = copy.copy(self)
        part._files = [
            file if first < end and start < last else ""
            for file, (first, last) in zip(self._files, pairwise(self._starts), strict=True)
        ]
        return part

    def _stretches(self, start: int, end: int) -> Iterator[Rows]:
        number, row_bytes = bisect_right(self._starts, start) - 1, 8 * self.shape[1]
        while start < end:
            count = min(end, self._starts[number + 1]) - start
            offset = (start - self._starts[number]) * row_bytes
            yield mapped(self._files[number], offset, count * row_bytes, float).reshape(count, -1)
            start, number = start + count, number + 1
