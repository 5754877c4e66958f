"""NumPy arrays and scipy's sparse matrices as operands."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.matmul.arrays import write_rows
from fastmr.engine.run import Run
from fastmr.engine.tasks import Attempt, Task
from fastmr.errors import JobError, UsageError
from fastmr.jobs.matmul.compressed import ascends
from fastmr.jobs.matmul.frame import Axis, Frame
from fastmr.jobs.matmul.matrix import CELL_BYTES, LAST_INDEX, Matrix, Room, block_size, storing
from fastmr.jobs.matmul.operands import Operand, Packed, pack_with

_MIN_CELLS = 1 << 16  # in a task


class _Rows(NamedTuple):
    """Compressed rows. Without `columns`, they are those of a full array of `values`."""

    numbers: range | NDArray[Any]
    starts: NDArray[Any]
    columns: NDArray[Any] | None
    values: NDArray[Any]

    def between(self, low: int, high: int) -> _Rows:
        starts = self.starts[low : high + 1]
        cells = slice(low, high) if self.columns is None else slice(starts[0], starts[-1])
        columns = None if self.columns is None else self.columns[cells]
        return _Rows(self.numbers[low:high], starts - starts[0], columns, self.values[cells])


class ArrayOperand(Operand):
    """Every item of a NumPy array is a cell; of a sparse matrix, every stored one."""

    def __init__(self, array: Any, name: str) -> None:
        if isinstance(array, np.ndarray) and hasattr(array, "mask"):
            raise UsageError(f"{name} is a masked array; fill it, or make it a sparse matrix")
        self.array = array = array if hasattr(array, "tocoo") else np.asarray(array)
        if array.ndim != 2:
            hint = "; a vector is a column as x[:, None], or a row as x[None]" * (array.ndim == 1)
            raise UsageError(f"{name} should have two dimensions, not {array.shape}{hint}")
        if array.dtype.kind not in "biuf":
            raise UsageError(f"{name} should hold integers or floats, not {array.dtype}")
        rows, columns = (Axis(int(size), True) for size in array.shape)
        self.frame = Frame(name, rows, columns, from_array=True)

    def read(self, run: Run, counters: Counter[str]) -> bool:
        self._rows = _compress(self.array)
        counters["MAP_INPUT_RECORDS"] += int(self._rows.starts[-1])
        return bool(self.array.dtype.kind == "f")

    def pack(self, run: Run, is_float: bool, room: Room) -> Matrix:
        values = self._rows.values
        if not is_float and values.dtype == np.uint64 and int(values.max(initial=0)) > LAST_INDEX:
            raise JobError(f"integer overflow: a value in {self.frame.name} does not fit int64")
        return pack_with(run, (_PackTask(rows, is_float, room) for rows in self._shares(run)))

    def _shares(self, run: Run) -> Iterator[_Rows]:
        starts, most = self._rows.starts, block_size(run.options.task_memory) // CELL_BYTES
        size = min(most, int(starts[-1]) // run.options.workers + _MIN_CELLS)
        cuts = np.searchsorted(starts, np.arange(size, int(starts[-1]), size)).tolist()
        for low, high in pairwise(sorted({0, *cuts, len(starts) - 1})):
            yield self._rows.between(low, high)


def _compress(array: Any) -> _Rows:
    """Repeated cells stay apart, since scipy's sums of integers wrap around."""
    if isinstance(array, np.ndarray):
        return _Rows(range(len(array)), np.arange(len(array) + 1) * array.shape[1], None, array)
    if array.format in ("csr", "csc"):
        ascends(array)  # scipy's conversions would crash on a malformed one
    if array.format == "csr" or (array.format == "csc" and array.shape[0] <= 8 * array.nnz):
        array = array.tocsr()
        return _Rows(range(array.shape[0]), array.indptr, array.indices, array.data)
    array = array.tocoo()
    order = np.argsort(array.row, kind="stable")
    numbers = array.row[order]
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    return _Rows(
        numbers[starts], np.append(starts, len(order)), array.col[order], array.data[order]
    )


class _PackTask(Task[Packed]):
    def __init__(self, rows: _Rows, is_float: bool, room: Room) -> None:
        self._room = room
        self._rows, self._is_float, self.weight = rows, is_float, int(rows.starts[-1])

    def __str__(self) -> str:
        return "the packing of an array"

    def run(self, attempt: Attempt) -> Packed:
        numbers, starts, columns, values = self._rows
        if isinstance(numbers, range):
            numbers = np.arange(numbers.start, numbers.stop)
        if columns is None:
            columns = np.tile(np.arange(values.shape[1]), len(values))
        values = np.ascontiguousarray(values, np.float64 if self._is_float else np.int64)
        indices = [np.ascontiguousarray(each, np.int64) for each in (numbers, starts, columns)]
        blocks: Packed = []
        with storing(attempt, self._is_float, self._room, blocks) as out:
            write_rows(out, indices[0], indices[1], indices[2], values.ravel().view(np.int64))
        return blocks
