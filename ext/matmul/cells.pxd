# A matrix travels row by row, as cells in ascending columns. All its values are of one kind.
cimport cython
from libc.stdint cimport int64_t

from fastmr._ext.base.bits cimport unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Sink


cdef union Value:
    int64_t whole
    double real


cdef struct Cell:
    int64_t column
    Value value


cdef enum:
    BATCH_CELLS = 1024
    PILE_BYTES_PER_CELL = 64


# Takes cells in place of records, and needs no GIL for it.
cdef class CellSink(Sink):
    cdef readonly bint is_float
    cdef readonly size_t written

    # One or more cells of a row. Rows ascend, and one row may take several calls.
    cdef int write(self, int64_t row, const Cell* cells, size_t count) except -1 nogil


# Some of one row's cells, in any order and with repeats.
@cython.final
cdef class Pile:
    cdef bint is_float
    cdef Cell* cells
    cdef size_t count, capacity
    cdef Buffer _cells, _workspace

    # Sort by column, and add up repeats in the order in which they came.
    cdef int settle(self, int64_t row) except -1 nogil
    # Settle the cells, hand them on and start afresh.
    cdef int drain(self, int64_t row, CellSink out) except -1 nogil
    cdef int _grow(self, size_t extra) except -1 nogil

    cdef inline Cell* extend(self, size_t extra) except NULL nogil:
        """Add `extra` cells, for the caller to fill."""
        if unlikely(self.count + extra > self.capacity):
            self._grow(extra)
        self.count += extra
        return self.cells + self.count - extra


cdef int refuse_overflow(int64_t row) except -1 nogil


cdef inline size_t first_at_least(const void* pairs, size_t count, int64_t key) noexcept nogil:
    """Search ascending pairs of words, such as cells, by their first. `count` if there is none."""
    cdef const int64_t* words = <const int64_t*>pairs
    cdef size_t half, low = 0
    while count > 1:
        half = count // 2
        low += half if words[2 * (low + half)] < key else 0
        count -= half
    return low + (count != 0 and words[2 * low] < key)
