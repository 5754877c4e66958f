"""One worker's blocks, and what it remembers about them from one round to the next."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastmr.blocks.tables import ArrayTable, Rows, Table, mapped
from fastmr.engine.tasks import Attempt

_WORKING_BYTES = 6 << 20  # for the block at hand, and what is computed from it
_MAX_KEPT_BYTES = 16 << 30  # a process may have only so many mappings
_FEW_ROWS = 1 << 17  # their caches fit within the working bytes
_unpickled: dict[tuple[bytes, int], Share] = {}


class Block:
    """Consecutive rows of the table; the first is row `start`, counting from 0."""

    def __init__(self, share: Share, start: int, rows: Rows) -> None:
        self.start, self.rows, self.share = start, rows, share

    def cached(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        """An item for each row, which later rounds find again unless the worker was replaced.

        It starts as zeros, and is on disk if memory is short.
        """
        return self.share.column(self, name, np.dtype(dtype))


class Share:
    """Iterates over the blocks that start at `starts`. `cache` is for anything else to keep.

    It pickles as a reference, so a worker finds its own copy again, with all that it holds.
    """

    def __init__(self, key: tuple[bytes, int], table: Table, starts: range, size: int) -> None:
        self.starts = starts
        self.cache: dict[str, Any] = {}
        self._key, self._table, self._size = key, table, size
        self._rows: dict[int, Rows] = {}
        self._columns: dict[tuple[int, str], NDArray[Any] | int] = {}  # or an offset in the file
        self._file: str | None = None
        self._kept = 0
        # A quick job on an array should not have to make a scratch folder.
        self.may_spill = not isinstance(table, ArrayTable) or table.shape[0] > _FEW_ROWS

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_share, (self._key, self._table, self.starts, self._size)

    def enter(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def forget(self) -> None:
        _unpickled.pop(self._key, None)

    def __iter__(self) -> Iterator[Block]:
        return map(self.block, self.starts)

    def block(self, start: int) -> Block:
        rows = self._rows.get(start)
        if rows is None:
            rows = self._table.read(start, min(start + self._size, self._table.shape[0]))
            if self._table.is_borrowed or self._may_keep(rows.nbytes):
                self._rows[start] = rows
        self._attempt.advance(rows.nbytes)
        return Block(self, start, rows)

    def column(self, block: Block, name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
        key, size = (block.start, name), len(block.rows) * dtype.itemsize
        if key not in self._columns:
            fits = self._make_room(size) or not self.may_spill
            self._columns[key] = np.zeros(len(block.rows), dtype) if fits else self._extend(size)
        column = self._columns[key]
        if not isinstance(column, int):
            return column
        assert self._file
        return mapped(self._file, column, size, dtype, writable=True)

    def _may_keep(self, size: int) -> bool:
        room = min((self._attempt.memory - _WORKING_BYTES) * 3 // 4, _MAX_KEPT_BYTES)
        fits = self._kept + size <= room
        self._kept += size * fits
        return fits

    def _make_room(self, size: int) -> bool:
        """Rows give way, as they are only read, and so cheaper to map again."""
        while not self._may_keep(size):
            if self._table.is_borrowed or not self._rows:
                return False
            self._kept -= self._rows.popitem()[1].nbytes
        return True

    def _extend(self, size: int) -> int:
        """Zeros are really written, as a full disk under a mapping would end the process."""
        self._file = self._file or self._attempt.new_path("cache")
        with open(self._file, "ab") as file:
            offset = file.seek(0, os.SEEK_END)
            file.write(bytes(size + -size % 64))
        return offset


def _find_share(key: tuple[bytes, int], table: Table, starts: range, size: int) -> Share:
    if key not in _unpickled:
        _unpickled[key] = Share(key, table, starts, size)
    return _unpickled[key]
