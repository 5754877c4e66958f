"""Picks out the right operand's rows that some rows of the left one will meet."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.base.bits cimport likely, prefetch
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport CellSink


cdef enum:
    BATCH_ROWS = 64  # are fetched from memory together


@cython.final
cdef class WantedRows:
    """A set of row numbers, in `places` bits. Larger numbers share bits, which picks too many."""

    cdef Arena arena
    cdef uint8_t* bits
    cdef uint64_t places

    def __cinit__(self, uint64_t places):
        self.arena, self.places = Arena(places // 8 + 1), places | 1
        self.bits = self.arena.data

    cdef inline uint64_t place_of(self, uint64_t row) noexcept nogil:
        return row if likely(row < self.places) else row % self.places

    def add_columns(self, Block left not None, int64_t first_row, int64_t last_row):
        cdef size_t index
        cdef uint64_t place
        with nogil:
            for index in range(left.heads[left.rows_below(first_row)].start,
                               left.heads[left.rows_through(last_row)].start):
                place = self.place_of(left.cells[index].column)
                self.bits[place >> 3] |= <uint64_t>1 << (place & 7)

    def pick(self, Block right not None, CellSink out not None):
        """Write the block's wanted rows, and return how many."""
        cdef size_t[BATCH_ROWS] found
        cdef size_t index, count, position = 0, total = 0
        cdef uint64_t place
        with nogil:
            while position < right.rows:
                count = 0
                while position < right.rows and count < BATCH_ROWS:
                    place, found[count] = self.place_of(right.heads[position].row), position
                    count += self.bits[place >> 3] >> (place & 7) & 1
                    position += 1
                for index in range(count):
                    prefetch(right.cells + right.heads[found[index]].start)
                    prefetch(right.cells + right.heads[found[index] + 1].start - 1)
                for index in range(count):
                    out.write(right.heads[found[index]].row,
                              right.cells + right.heads[found[index]].start,
                              right.row_size(found[index]))
                total += count
        return total
