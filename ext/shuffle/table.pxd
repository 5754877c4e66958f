cimport cython
from libc.stdint cimport uint8_t, uint32_t

from fastmr._ext.base.memory cimport Arena
from fastmr._ext.shuffle.records cimport Record


# The hash index holds only these. They point into a dense arena of rows in order of first
# sight, so frequent keys share cache lines, and growing the index moves no key.
cdef struct Slot:
    uint32_t hash
    uint32_t offset  # of the row's key; 0 marks a free slot


# A row is: the state, this header, the key, its hint, and padding to 8 bytes.
cdef struct RowHeader:
    uint32_t key_size
    uint32_t hint_size


# Maps keys to zero-initialized states of a fixed size, within a memory budget.
@cython.final
cdef class KeyTable:
    cdef Arena rows, index
    cdef Arena front  # a small copy of the index for the earliest keys, which are the frequent ones
    cdef size_t memory, state_size
    cdef size_t used  # bytes of `rows`
    cdef size_t count
    cdef uint32_t mask  # slots - 1

    # Make room for these records' keys, with `outside` bytes of the budget spent elsewhere.
    # False means full: `clear` the table. An empty table never refuses.
    cdef bint reserve(self, const Record* records, size_t count, size_t outside) except -1
    # After `reserve`: point `states` at each record's state, adding the keys that are new.
    cdef void find(self, const Record* records, size_t count, uint8_t** states) noexcept nogil
    # Point `record` at the key of the row that starts at `offset` (the first starts at 0, where
    # its state is), and return where the next one starts.
    cdef size_t read_row(self, size_t offset, Record* record) noexcept nogil
    cdef int clear(self) except -1

    cdef int _grow(self, size_t slots) except -1
    cdef void _guess(self, const uint32_t* hashes, const uint32_t* wanted, size_t count,
                     uint32_t* offsets) noexcept nogil
    cdef uint32_t _find_or_add(self, const Record* record, uint32_t hash) noexcept nogil
    cdef uint32_t _add_row(self, const Record* record) noexcept nogil
