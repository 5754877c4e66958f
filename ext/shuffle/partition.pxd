from libc.stdint cimport uint8_t, uint32_t

from fastmr._ext.base.recipe cimport Recipe
from fastmr._ext.shuffle.records cimport Record


cdef class Partitioner(Recipe):
    # The part for a record, below `reducers`.
    cdef Py_ssize_t partition(self, const Record* record, Py_ssize_t reducers) except -1


cdef inline uint32_t java_hash(uint32_t start, const uint8_t* data, size_t size) noexcept nogil:
    cdef size_t index
    for index in range(size):
        start = 31 * start + <uint32_t><signed char>data[index]
    return start
