"""Square float64 matrices of SuiteSparse:GraphBLAS, through its own C binding."""

import numpy as np
from suitesparse_graphblas import check_status, ffi, initialize, lib

initialize(blocking=False)


class Matrix:
    def __init__(self, side):
        self.side, self._handle = side, ffi.gc(ffi.new("GrB_Matrix*"), lib.GrB_Matrix_free)
        self._check(lib.GrB_Matrix_new(self._handle, lib.GrB_FP64, side, side))

    @classmethod
    def from_cells(cls, rows, columns, values, side):
        matrix, arrays = cls(side), (rows.astype(np.int64), columns.astype(np.int64), values)
        cells = *map(_pointer, arrays), len(values)
        return matrix._fill(lib.GrB_Matrix_build_FP64, *cells, lib.GrB_PLUS_FP64)

    def __matmul__(self, other):
        product = lib.GrB_PLUS_TIMES_SEMIRING_FP64, self._handle[0], other._handle[0]
        return Matrix(self.side)._fill(lib.GrB_mxm, ffi.NULL, ffi.NULL, *product, ffi.NULL)

    def cells(self):
        """Arrays of rows, columns and values."""
        count, matrix = ffi.new("GrB_Index*"), self._handle[0]
        self._check(lib.GrB_Matrix_nvals(count, matrix))
        arrays = [np.empty(count[0], dtype) for dtype in (np.int64, np.int64, np.float64)]
        self._check(lib.GrB_Matrix_extractTuples_FP64(*map(_pointer, arrays), count, matrix))
        return arrays

    def _fill(self, function, *arguments):
        self._check(function(self._handle[0], *arguments))
        self._check(lib.GrB_Matrix_wait(self._handle[0], lib.GrB_MATERIALIZE))  # sorts each row
        return self

    def _check(self, status):
        check_status(self._handle, status)


def _pointer(array):
    return ffi.cast("void*", ffi.from_buffer(array))
