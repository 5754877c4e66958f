cimport cython

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Record


# Gathers one key's encoded values, in memory up to a limit and in a file beyond it.
@cython.final
cdef class ValuesBuilder:
    cdef Buffer pending
    cdef size_t limit, count
    cdef str scratch
    cdef object overflow

    cdef int add(self, const Record* records, size_t count) except -1
    # The Values so far; the builder starts anew.
    cdef object take(self)
