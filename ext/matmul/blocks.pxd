# A block is some consecutive cells of a matrix, a Head for each of their rows, one more
# Head for their end, and the number of rows. Only a very long row goes on in the next block.
cimport cython
from libc.stdint cimport int64_t, uint64_t

from fastmr._ext.matmul.cells cimport Cell, first_at_least


cdef struct Head:
    int64_t row
    uint64_t start  # among the cells


@cython.final
cdef class Block:
    cdef object owner  # of the memory
    cdef const Cell* cells
    cdef size_t size
    cdef const Head* heads
    cdef readonly size_t rows
    cdef readonly bint is_float

    cdef inline size_t rows_below(self, int64_t row) noexcept nogil:
        return first_at_least(self.heads, self.rows, row)

    cdef inline size_t rows_through(self, int64_t row) noexcept nogil:
        cdef size_t below = self.rows_below(row)
        return below + (below < self.rows and self.heads[below].row == row)

    cdef inline size_t row_size(self, size_t position) noexcept nogil:
        return self.heads[position + 1].start - self.heads[position].start
