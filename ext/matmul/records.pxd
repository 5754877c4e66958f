# Cells as the shuffle's records. A key is a row and a segment of 2**segment_bits columns, so a
# key's cells add up to something that fits in memory, however long the row. The value lists
# cells that came one after another: for each, 4 bytes of column within the segment, and a number.
cimport cython
from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.bits cimport store32, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.matmul.cells cimport Value
from fastmr._ext.serial.values cimport put_float, put_int
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record, Sink


@cython.final
cdef class CellEncoder:
    cdef Sink sink
    cdef int segment_bits
    cdef Buffer storage
    cdef Record[BATCH_RECORDS] records
    cdef size_t count
    cdef uint8_t* cursor
    cdef uint8_t* limit
    cdef int64_t row, segment  # of the open record; the row is -1 if there is none

    cdef int flush(self) except -1
    cdef void _close_record(self) noexcept nogil
    cdef int _open_record(self, int64_t row, int64_t segment) except -1 nogil

    cdef inline int add(self, int64_t row, int64_t column, Value value,
                        bint is_float) except -1 nogil:
        cdef int64_t segment = column >> self.segment_bits
        if row != self.row or segment != self.segment or unlikely(self.cursor >= self.limit):
            self._open_record(row, segment)
        store32(self.cursor, column - (segment << self.segment_bits))
        if is_float:
            self.cursor = put_float(self.cursor + 4, value.real)
        else:
            self.cursor = put_int(self.cursor + 4, value.whole)
        return 0
