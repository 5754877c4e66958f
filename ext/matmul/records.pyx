"""Takes cells through the engine's shuffle. records.pxd describes their encoding."""

cimport cython
from libc.stdint cimport uint64_t

from fastmr._ext.base.bits cimport leading_zeros, load32, load64, store64, swap_bytes
from fastmr._ext.matmul.cells cimport PILE_BYTES_PER_CELL, Cell, CellSink, Pile
from fastmr._ext.serial.values cimport is_int, take_float, take_int
from fastmr._ext.shuffle.records cimport BATCH_BYTES


def segment_bits_for(size_t memory):
    """The widest segments that a CellDecoder can add up in this many bytes."""
    return min(int(memory // (2 * PILE_BYTES_PER_CELL) | 1).bit_length() - 1, 24)


def row_key(bytes key not None):
    """The start of a key, cut so that it does not fall within a row."""
    return key[:1 + key[0]] if key else key


cdef inline uint8_t* put_index(uint8_t* target, uint64_t index) noexcept nogil:
    """A size, then that many bytes, high first: most keys then fit the sorter's prefix."""
    cdef int size = 8 - leading_zeros(index | 1) // 8
    target[0] = size
    store64(target + 1, swap_bytes(index << 64 - 8 * size))
    return target + 1 + size


cdef inline int64_t get_index(const uint8_t* source) noexcept nogil:
    return swap_bytes(load64(source + 1)) >> 64 - 8 * source[0]


@cython.final
cdef class CellEncoder:
    """Turns cells in any order into records for a sink."""

    def __cinit__(self, Sink sink not None, int segment_bits):
        self.sink, self.segment_bits, self.row = sink, segment_bits, -1
        self.storage = Buffer(BATCH_BYTES + 64)  # a key and a cell may start just below the limit
        self.cursor, self.limit = self.storage.data, self.storage.data + BATCH_BYTES

    cdef void _close_record(self) noexcept nogil:
        if self.row >= 0:
            self.records[self.count].value_size = self.cursor - self.records[self.count].value
            self.count += 1
            self.row = -1

    cdef int _open_record(self, int64_t row, int64_t segment) except -1 nogil:
        self._close_record()
        if self.count == BATCH_RECORDS or self.cursor >= self.limit:
            with gil:
                self.flush()
        cdef const uint8_t* key = self.cursor
        self.cursor = put_index(put_index(self.cursor, row), segment)
        self.records[self.count] = Record(key, self.cursor, self.cursor - key, 0, 0)
        self.row, self.segment = row, segment
        return 0

    cdef int flush(self) except -1:
        self._close_record()
        cdef size_t count = self.count
        self.count, self.cursor = 0, self.storage.data
        return self.sink.put(self.records, count) if count else 0


@cython.final
cdef class CellDecoder(Sink):
    """Turns sorted records into cells for `out`, adding up those of the same row and column."""

    cdef CellSink out
    cdef Pile pile
    cdef int segment_bits
    cdef int64_t row, first_column

    def __cinit__(self, CellSink out not None, int segment_bits):
        self.out, self.pile, self.segment_bits = out, Pile(out.is_float), segment_bits

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index
        cdef const uint8_t* key
        cdef int64_t row, first_column
        for index in range(count):
            key = records[index].key
            row, first_column = get_index(key), get_index(key + 1 + key[0]) << self.segment_bits
            if row != self.row or first_column != self.first_column:
                self.pile.drain(self.row, self.out)
                self.row, self.first_column = row, first_column
            elif self.pile.count >> self.segment_bits > 1:
                self.pile.settle(row)
            self.take_cells(records[index].value, records[index].value + records[index].value_size)
        return 0

    cdef inline int take_cells(self, const uint8_t* cursor, const uint8_t* end) except -1:
        cdef Cell* cell
        while cursor < end:
            cell = self.pile.extend(1)
            cell.column = self.first_column + load32(cursor)
            cursor += 4
            if not is_int(cursor):
                cell.value.real = take_float(&cursor)
            elif self.pile.is_float:
                cell.value.real = take_int(&cursor)
            else:
                cell.value.whole = take_int(&cursor)
        return 0

    cpdef close(self):
        self.pile.drain(self.row, self.out)
