# A run file is: packed records, a Block for each stretch of them and one for their end, the
# blocks' keys, and a Trailer. Runs live no longer than their job, so the format has no version.
cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastmr._ext.shuffle.records cimport Record


cdef struct Block:
    uint64_t offset
    uint64_t key_offset  # among the keys: the shortest start of its first key above those before
    uint32_t key_size
    uint32_t checksum


cdef struct Trailer:
    uint64_t blocks_offset
    uint64_t block_count
    uint64_t checksum  # of everything from the blocks to this field
    uint8_t[32] padding  # so that the last record is padded like any other


# CRC-32.
cdef uint32_t checksum(const uint8_t* start, const uint8_t* end) except? 0


# Reads the records between two positions of a run, checking each block as it gets there.
@cython.final
cdef class RunReader:
    cdef readonly str path
    cdef const uint8_t* mapping  # owned
    cdef size_t mapping_size
    cdef const Block* blocks
    cdef const uint8_t* keys
    cdef size_t block_count
    cdef const uint8_t* cursor
    cdef const uint8_t* checked  # `cursor` may run up to here before calling `advance`
    cdef const uint8_t* end
    cdef size_t block  # the next to check
    cdef size_t released  # pages below this offset have been given back

    # Check the block at the cursor. False at the end.
    cdef bint advance(self) except -1
    # Read up to `limit` records, which stay valid as long as the reader does.
    cdef Py_ssize_t read_batch(self, Record* records, Py_ssize_t limit=*) except -1

    cdef inline bint is_exhausted(self) noexcept:
        return self.cursor >= self.end

    cdef int _read_index(self) except -1
    cdef int _check(self, const uint8_t* start, const uint8_t* end, uint64_t expected) except -1
    cdef size_t _block_before(self, const uint8_t* key, size_t size) noexcept
    cdef const uint8_t* _find(self, place, size_t* block) except NULL
    cdef const uint8_t* _find_key(self, bytes key, size_t* block) except NULL
    cdef void _release(self, size_t start, size_t end) noexcept
