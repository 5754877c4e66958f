"""A matrix as a NumPy array, or as a scipy sparse one."""

from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastmr.errors import UsageError
from fastmr.jobs.matmul.matrix import CELL_BYTES, Matrix, StoredBlock

_MAX_EMPTY_ROWS = 1 << 24  # beyond its cells, in a CSR array


def _view(block: StoredBlock) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Rows, their sizes, columns and values; the indices count from 1."""
    mapped = memoryview(block.open())
    cells = np.frombuffer(mapped, np.int64, 2 * block.cells).reshape(-1, 2)
    heads = np.frombuffer(mapped, np.int64, 2 * (block.rows + 1), CELL_BYTES * block.cells)
    values = cells[:, 1].view(np.float64 if block.is_float else np.int64)
    return heads[:-2:2], np.diff(heads[1::2]), cells[:, 0], values


def to_numpy(matrix: Matrix, shape: tuple[int, int], is_float: bool) -> NDArray[Any]:
    array = np.zeros(shape, np.float64 if is_float else np.int64)
    for rows, sizes, columns, values in map(_view, matrix.blocks):
        array[np.repeat(rows - 1, sizes), columns - 1] = values
    return array


def to_scipy(matrix: Matrix, shape: tuple[int, int], is_float: bool, threads: int) -> Any:
    try:
        from scipy import sparse
    except ImportError:
        raise UsageError("to_scipy() needs scipy: pip install scipy") from None
    index_type = np.int32 if max(*shape, matrix.cells) < 2**31 else np.int64
    all_columns: NDArray[Any] = np.empty(matrix.cells, index_type)
    all_values = np.empty(matrix.cells, np.float64 if is_float else np.int64)

    def copy(block: StoredBlock, start: int) -> tuple[NDArray[Any], NDArray[Any]]:
        rows, sizes, columns, values = _view(block)
        np.subtract(columns, 1, out=all_columns[start : start + block.cells], casting="unsafe")
        all_values[start : start + block.cells] = values
        return rows.copy(), sizes

    with ThreadPoolExecutor(threads) as pool:
        starts = accumulate((block.cells for block in matrix.blocks), initial=0)
        listed = list(pool.map(copy, matrix.blocks, starts))
    if shape[0] > matrix.cells + _MAX_EMPTY_ROWS:
        all_rows = [np.zeros(0, np.int64), *(np.repeat(rows - 1, sizes) for rows, sizes in listed)]
        return sparse.coo_array((all_values, (np.concatenate(all_rows), all_columns)), shape)
    row_sizes: NDArray[Any] = np.zeros(shape[0] + 1, index_type)
    for rows, sizes in listed:
        row_sizes[rows] += sizes
    array = sparse.csr_array((all_values, all_columns, row_sizes.cumsum(dtype=index_type)), shape)
    array.has_canonical_format = True
    return array
