"""Cells as lines of text."""

cimport cython
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.matmul.cells cimport Cell, CellSink
from fastmr._ext.text.printing cimport MAX_PRINTED, print_float, print_int


cdef enum:
    WRITE_BYTES = 256 << 10
    ROW_BYTES = 32  # enough for an index and a separator


@cython.final
cdef class LineWriter(CellSink):
    """Writes row, column and value, with the two `separators` between them."""

    cdef object stream
    cdef Buffer out
    cdef uint8_t after_row, after_column

    def __cinit__(self, stream, bint is_float, bytes separators not None):
        self.stream, self.is_float = stream, is_float
        self.after_row, self.after_column = separators
        self.out = Buffer(WRITE_BYTES + 3 * MAX_PRINTED)

    cdef int write(self, int64_t row, const Cell* cells, size_t count) except -1 nogil:
        cdef uint8_t[MAX_PRINTED] start
        cdef size_t index, start_size = print_int(start, row) - &start[0] + 1
        start[start_size - 1] = self.after_row
        cdef uint8_t* cursor = self.out.data + self.out.size
        cdef const uint8_t* limit = self.out.data + WRITE_BYTES
        for index in range(count):
            if unlikely(cursor >= limit):
                with gil:
                    self.out.advance_to(cursor)
                    self.close()
                cursor = self.out.data
            memcpy(cursor, start, ROW_BYTES)
            cursor = print_int(cursor + start_size, cells[index].column)
            cursor[0] = self.after_column
            if self.is_float:
                cursor = print_float(cursor + 1, cells[index].value.real)
            else:
                cursor = print_int(cursor + 1, cells[index].value.whole)
            cursor[0] = c'\n'
            cursor += 1
        self.out.size = cursor - self.out.data
        self.written += count
        return 0

    cpdef close(self):
        self.stream.write(self.out)
        self.out.size = 0
