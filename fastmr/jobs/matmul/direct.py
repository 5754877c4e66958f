"""Multiplies two arrays where they lie, if the product fits in memory: no blocks, no files."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastmr.engine.run import Run
from fastmr.engine.tasks import Attempt, Task
from fastmr.jobs.matmul.compressed import Compressed, ascends, kernels
from fastmr.jobs.matmul.held import FullProduct, Held, SparseProduct
from fastmr.jobs.matmul.matrix import CELL_BYTES, EXACT_INTEGERS

Floats = NDArray[np.float64]
_MIN_TERMS = 1 << 17  # in a task; fewer are done before a thread has started
_MIN_WIDTH = 8  # of a task's columns, or its passes over a sparse matrix would serve too few
_MAX_TERMS_PER_CELL = 64  # beyond it, the join's ways of adding up pay for its blocks
_MAX_BAND_CELLS = 1 << 28  # the kernel counts them in 32 bits


class _Unsuited(Exception):
    """These operands need the join."""


def multiply_directly(run: Run, a: Any, b: Any) -> Held | None:
    """None for operands that need the join."""
    try:
        return _Direct(run).multiply(a, b)
    except _Unsuited:
        return None


class _Direct:
    def __init__(self, run: Run) -> None:
        self._run, self._room = run, run.options.memory // 2

    def multiply(self, a: Any, b: Any) -> Held:
        self._is_float = "f" in (a.dtype.kind, b.dtype.kind)
        if not (a.size and b.size):  # of a sparse matrix, that is its cells
            raise _Unsuited
        left = self._sorted(a, by_rows=_is_sparse(b))
        right = left if b is a else self._sorted(b, by_rows=_is_sparse(a))
        if not self._is_float and (
            _magnitude(left) * _magnitude(right) * a.shape[1] >= EXACT_INTEGERS
        ):
            raise _Unsuited
        match _is_sparse(a), _is_sparse(b):
            case False, False:
                return self._full_times_full(left, right)
            case True, False:
                return self._sparse_times_full(left, right, transposed=False)
            case False, True:
                return self._sparse_times_full(right, left.T, transposed=True)
        return self._sparse_times_sparse(left, right)

    def _full_times_full(self, a: NDArray[Any], b: NDArray[Any]) -> FullProduct:
        self._reserve(8 * len(a) * b.shape[1])
        pieces = self._map(_with_blas, [(self._floats(a, "A"), self._floats(b, "A"))])
        return FullProduct(pieces, self._is_float)

    def _sparse_times_full(self, sparse: Any, full: NDArray[Any], transposed: bool) -> FullProduct:
        """With `transposed`, of the sparse matrix's transpose; and so is the product."""
        height, width, left = sparse.shape[transposed], full.shape[1], self._compressed(sparse)
        self._reserve(8 * height * width)
        count = self._task_count(left.cells * width)
        if by_rows := (sparse.format == "csr") != transposed:
            right = self._floats(full, "C")
            bands = _cut(left.starts, count)
            pieces = self._map(_rows_times_full, ((left.between(*band), right) for band in bands))
        else:
            self._reserve(8 * full.size)
            count = max(min(count, width // _MIN_WIDTH, self._run.options.workers), 1)
            strips = (full[:, width * n // count : width * (n + 1) // count] for n in range(count))
            pieces = self._map(_columns_times_full, ((left, strip, height) for strip in strips))
        return FullProduct(pieces, self._is_float, 0 if by_rows else 1, transposed, has_marks=True)

    def _sparse_times_sparse(self, a: Any, b: Any) -> SparseProduct:
        index_type, width = np.promote_types(a.indptr.dtype, b.indptr.dtype), b.shape[1]
        left, right = self._compressed(a, index_type), self._compressed(b, index_type)
        self._reserve(16 * len(left.starts) + 4 * width * self._run.options.workers)
        bounds = np.empty(len(left.starts), np.int64)
        terms, most = kernels.bound_rows(left, right, width, bounds), int(bounds[-1])
        if terms > _MAX_TERMS_PER_CELL * most or width > _MAX_BAND_CELLS:
            raise _Unsuited
        self._reserve((8 + index_type.itemsize) * most)
        count = max(self._task_count(2 * terms), most // _MAX_BAND_CELLS + 1)
        calls = (
            (left.between(low, high), right, width, bounds[high] - bounds[low])
            for low, high in _cut(bounds, count)
        )
        return SparseProduct(self._map(_rows_times_rows, calls), width, self._is_float)

    def _sorted(self, array: Any, by_rows: bool) -> Any:
        """If sparse, as CSR or else CSC, with ascending indices. Repeats are left to the join."""
        if not _is_sparse(array):
            return array
        cells, forms = array.nnz, ("csr",) if by_rows else ("csr", "csc")
        if max(array.shape) > 8 * cells + _MIN_TERMS:  # hypersparse
            raise _Unsuited
        if array.format in ("csr", "csc") and ascends(array) and array.format in forms:
            return array
        self._reserve(CELL_BYTES * cells + 8 * array.shape[0])
        array = array.tocsr(copy=True)
        array.sort_indices()
        if array.nnz != cells or not ascends(array):
            raise _Unsuited
        return array

    def _compressed(self, array: Any, index_type: Any = None) -> Compressed:
        if array.dtype != np.float64 or (index_type and index_type != array.indptr.dtype):
            self._reserve(CELL_BYTES * array.nnz)
        return Compressed.of(array, index_type)

    def _floats(self, array: NDArray[Any], order: Any) -> Floats:
        flags = array.flags
        is_packed = flags.c_contiguous or (order == "A" and flags.f_contiguous)
        if array.dtype == np.float64 and is_packed and flags.aligned:
            return array
        self._reserve(8 * array.size)
        return array.astype(np.float64, order)

    def _reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise _Unsuited

    def _task_count(self, terms: int) -> int:
        return max(min(terms // _MIN_TERMS, 4 * self._run.options.workers), 1)

    def _map[T](self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> list[T]:
        return self._run.execute("multiply", [_PieceTask(function, call) for call in calls])


class _PieceTask[T](Task[T]):
    uses_scratch = False

    def __init__(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments

    def __str__(self) -> str:
        return "a piece of the product"

    def run(self, attempt: Attempt) -> T:
        return self._function(*self._arguments)


def _is_sparse(array: Any) -> bool:
    return not isinstance(array, np.ndarray)


def _magnitude(array: Any) -> int:
    values = array.data if _is_sparse(array) else array
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def _cut(totals: NDArray[Any], count: int) -> Iterable[tuple[int, int]]:
    """Up to `count` ranges of rows of about equal work, from the work above each row."""
    if count == 1:
        return [(0, len(totals) - 1)]
    marks = np.array([int(totals[-1]) * n // count for n in range(1, count)], totals.dtype)
    return pairwise(sorted({0, *totals.searchsorted(marks).tolist(), len(totals) - 1}))


@np.errstate(all="ignore")
def _with_blas(left: Floats, right: Floats) -> Floats:
    product: Floats = left @ right
    return product


def _rows_times_full(left: Compressed, right: Floats) -> Floats:
    out = np.empty((len(left.starts) - 1, right.shape[1]))
    kernels.rows_times_full(left, right, out)
    return out


def _columns_times_full(left: Compressed, right: NDArray[Any], height: int) -> Floats:
    out = np.empty((height, right.shape[1]))
    kernels.columns_times_full(left, np.require(right, np.float64, ("C", "A")), out)
    return out


def _rows_times_rows(left: Compressed, right: Compressed, width: int, most: int) -> Compressed:
    starts = np.empty_like(left.starts)
    out = Compressed(starts, np.empty(most, starts.dtype), np.empty(most))
    kernels.rows_times_rows(left, right, out, np.empty(width, np.uint32))
    return Compressed(starts, out.indices[: out.cells], out.values[: out.cells])
