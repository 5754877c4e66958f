"""A sparse matrix as scipy holds it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastmr._ext.base.system import load_simd
from fastmr.errors import UsageError

kernels = load_simd("fastmr._ext.matmul.direct_simd")


class Compressed(NamedTuple):
    """Consecutive rows, or columns. Indices count from 0."""

    starts: NDArray[Any]
    indices: NDArray[Any]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, array: Any, index_type: DTypeLike | None = None) -> Compressed:
        """Of a CSR or CSC matrix, with no copy where its types are the right ones."""
        starts = np.ascontiguousarray(array.indptr, index_type)
        indices = np.ascontiguousarray(array.indices, starts.dtype)
        return cls(starts, indices, np.ascontiguousarray(array.data, np.float64))

    @property
    def cells(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    def between(self, low: int, high: int) -> Compressed:
        return Compressed(self.starts[low : high + 1], self.indices, self.values)


def ascends(array: Any) -> bool:
    """Whether a CSR or CSC matrix is sorted and has no repeats. A malformed one is refused."""
    lines, size = array.shape if array.format == "csr" else array.shape[::-1]
    starts = np.ascontiguousarray(array.indptr)
    indices = np.ascontiguousarray(array.indices[: len(array.data)], starts.dtype)
    found = kernels.ascends(starts, indices, size) if len(starts) == lines + 1 else None
    if found is None:
        raise UsageError("a sparse matrix is malformed: its indices or indptr are out of range")
    return bool(found)
