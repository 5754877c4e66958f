"""Maps a function over a table's blocks, again and again, on the same workers."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastmr.blocks.share import Block, Share
from fastmr.blocks.tables import ArrayTable, Table
from fastmr.engine.parcel import Parcel
from fastmr.engine.run import Run
from fastmr.engine.tasks import Attempt, Task
from fastmr.errors import FastmrError, JobError, UsageError, user_traceback

_Call = tuple[Callable[..., Any], tuple[Any, ...]]
_MIN_BLOCK_NUMBERS, _MAX_BLOCK_NUMBERS = 1 << 13, 1 << 17
_WANTED_BLOCKS = 128
_ROUND_ROWS = 64  # a multiple of these leaves vector kernels no remainder


class ShareTask(Task[Any]):
    def __init__(self, share: Share, seat: int, call: Parcel[_Call], weight: int) -> None:
        self._share, self._call = share, call
        self.affinity, self.weight, self.uses_scratch = seat, weight, share.may_spill

    def __str__(self) -> str:
        return f"share {self.affinity} of the blocks"

    def run(self, attempt: Attempt) -> Any:
        function, arguments = self._call.open()
        self._share.enter(attempt)
        return function(self._share, *arguments)


class BlockSet:
    """A table in blocks, which are dealt out to the workers of a started run.

    Only the table's shape decides where blocks begin, so results that are combined in block
    order do not depend on the workers, the memory or the split size.
    """

    def __init__(self, run: Run, table: Table, most_workers: int | None = None) -> None:
        self.shape = count, width = table.shape
        numbers = min(max(count * width // _WANTED_BLOCKS, _MIN_BLOCK_NUMBERS), _MAX_BLOCK_NUMBERS)
        rows = max(numbers // max(width, 1), 1)
        self._size = rows - rows % _ROUND_ROWS or rows
        self._run, self._starts = run, range(0, count, self._size)
        seats = min(run.options.workers, len(self._starts), most_workers or len(self._starts))
        self._table, name = table, os.urandom(16)
        self._shares = []
        for seat in range(seats):
            if run.shares_scratch:  # in turn, which evens out the work on sorted rows
                starts = self._starts[seat::seats]
            else:  # in a row, so that a node fetches only the files of its own rows
                blocks = len(self._starts)
                starts = self._starts[blocks * seat // seats : blocks * (seat + 1) // seats]
            own = table.only(starts[0], starts[-1] + self._size)
            self._shares.append(Share((name, seat), own, starts, self._size))
        run.cleanup.callback(self._release)

    def map_shares[T](
        self, function: Callable[..., T], *arguments: Any, phase: str = ""
    ) -> list[T]:
        """`function(share, *arguments)`, once on each worker. A share iterates as its blocks."""
        if self._starts and not self._shares:
            raise UsageError("these blocks are closed")
        call = self._run.pack((function, arguments))
        block_bytes = 8 * self._size * self.shape[1]
        tasks = [
            ShareTask(share, seat, call, len(share.starts) * block_bytes)
            for seat, share in enumerate(self._shares)
        ]
        return self._run.execute(phase or "blocks", tasks)

    def map[T](self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """`function(rows, *arguments)` for each block, in the order of the input."""
        return list(self._map(self._starts, _call_with_rows, function, arguments))

    def stream[T](self, function: Callable[..., T], *arguments: Any) -> Iterator[T]:
        """`function(block, *arguments)` in order, for results that are too large to hold all."""
        step = max(self._run.options.memory // (16 * 8 * _MAX_BLOCK_NUMBERS), len(self._shares), 1)
        for first in range(0, len(self._starts), step):
            yield from self._map(self._starts[first : first + step], function, *arguments)

    def take(self, numbers: ArrayLike) -> NDArray[np.float64]:
        """A copy of the rows with these numbers, which count from 0."""
        numbers = np.asarray(numbers, np.int64)
        if not len(numbers):
            return np.empty((0, self.shape[1]))
        if numbers.min() < 0 or numbers.max() >= self.shape[0]:
            raise IndexError(f"the rows are numbered from 0 to {self.shape[0] - 1}")
        if isinstance(self._table, ArrayTable):
            return self._table.take(numbers)
        wanted, order = np.unique(numbers, return_inverse=True)
        starts = sorted(set((wanted - wanted % self._size).tolist()))
        return np.concatenate(list(self._map(starts, _take, wanted)), dtype=np.float64)[order]

    def _map[T](
        self, starts: Sequence[int], function: Callable[..., T], *arguments: Any
    ) -> Iterator[T]:
        results = self.map_shares(_map_blocks, starts, function, arguments)
        by_start = {start: result for share in results for start, result in share.items()}
        return map(by_start.pop, starts)

    def _release(self) -> None:
        """The workers of a Session outlive this run, and should not keep its blocks."""
        with suppress(FastmrError):
            self.map_shares(Share.forget, phase="release")
        self._shares = []


def _map_blocks[T](
    share: Share, starts: Sequence[int], function: Callable[..., T], arguments: tuple[Any, ...]
) -> dict[int, T]:
    own = (start for start in starts if start in share.starts)
    return {start: function(share.block(start), *arguments) for start in own}


def _call_with_rows[T](block: Block, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    try:
        return function(block.rows, *arguments)
    except Exception as error:
        rows = f"rows {block.start + 1:,} to {block.start + len(block.rows):,}"
        raise JobError(f"the function failed on {rows}\n{user_traceback(error)}") from None


def _take(block: Block, wanted: NDArray[np.int64]) -> Any:
    first, last = np.searchsorted(wanted, [block.start, block.start + len(block.rows)])
    return block.rows[wanted[first:last] - block.start]
