"""A matrix as a NumPy array, or as a scipy sparse one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.errors import UsageError
from fastmr.jobs.matmul.compressed import Compressed
from fastmr.jobs.matmul.matrix import CELL_BYTES, StoredBlock

Part = StoredBlock | tuple[int, Compressed]  # the latter with the number of rows above it
_MAX_EMPTY_ROWS = 1 << 24  # beyond its cells, in a CSR array
_THREADED_CELLS = 1 << 19


class _View(NamedTuple):
    rows: NDArray[Any]  # from 1
    sizes: NDArray[Any]
    columns: NDArray[Any]
    first_column: int
    values: NDArray[Any]


def _view(part: Part) -> _View:
    if not isinstance(part, StoredBlock):
        above, (starts, columns, values) = part
        rows = np.arange(above + 1, above + len(starts))
        return _View(rows, starts[1:] - starts[:-1], columns, 0, values)
    mapped = memoryview(part.open())
    cells = np.frombuffer(mapped, np.int64, 2 * part.cells).reshape(-1, 2)
    heads = np.frombuffer(mapped, np.int64, 2 * (part.rows + 1), CELL_BYTES * part.cells)
    values = cells[:, 1].view(value_type(part.is_float))
    return _View(heads[:-2:2].copy(), np.diff(heads[1::2]), cells[:, 0], 1, values)


def value_type(is_float: bool) -> Any:
    return np.float64 if is_float else np.int64


def to_numpy(parts: Sequence[Part], shape: tuple[int, int], is_float: bool) -> NDArray[Any]:
    array = np.zeros(shape, value_type(is_float))
    for rows, sizes, columns, first_column, values in map(_view, parts):
        array[np.repeat(rows - 1, sizes), columns - first_column] = values
    return array


def to_scipy(parts: Sequence[Part], shape: tuple[int, ...], is_float: bool, threads: int) -> Any:
    try:
        from scipy import sparse
    except ImportError:
        raise UsageError("to_scipy() needs scipy: pip install scipy") from None
    counts = (part.cells if isinstance(part, StoredBlock) else part[1].cells for part in parts)
    *starts, cells = accumulate(counts, initial=0)
    index_type = np.int32 if max(*shape, cells) < 2**31 else np.int64
    all_columns: NDArray[Any] = np.empty(cells, index_type)
    all_values = np.empty(cells, value_type(is_float))

    def copy(part: Part, start: int) -> tuple[NDArray[Any], NDArray[Any]]:
        rows, sizes, columns, first_column, values = _view(part)
        span = slice(start, start + len(values))
        np.subtract(columns, first_column, out=all_columns[span], casting="unsafe")
        all_values[span] = values
        return rows, sizes

    if cells < _THREADED_CELLS:
        listed = list(map(copy, parts, starts, strict=True))
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            listed = list(pool.map(copy, parts, starts))
    if shape[0] > cells + _MAX_EMPTY_ROWS:
        all_rows = [np.zeros(0, np.int64), *(np.repeat(rows - 1, sizes) for rows, sizes in listed)]
        return sparse.coo_array((all_values, (np.concatenate(all_rows), all_columns)), shape)
    row_sizes: NDArray[Any] = np.zeros(shape[0] + 1, index_type)
    for rows, sizes in listed:
        row_sizes[rows] += sizes
    return sparse.csr_array((all_values, all_columns, row_sizes.cumsum(dtype=index_type)), shape)
