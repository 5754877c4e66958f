from libc.stdint cimport uint8_t, uint32_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.shuffle.table cimport KeyTable
from fastmr._ext.task.mappers cimport TextMapper


cdef class WordMapper(TextMapper):
    cdef bint lower
    cdef size_t min_length
    cdef object fullmatch
    cdef KeyTable verdicts  # so that the pattern runs once per word, not once per occurrence
    cdef Buffer lowered, positions
    cdef uint8_t[64] value  # encoded and padded; written with each word
    cdef uint32_t value_size

    cdef int _lower(self, const uint8_t* text, size_t size) except -1
    cdef int _split(self, const uint8_t* text, size_t size) except -1
    cdef Py_ssize_t _keep_matching(self, Record* words, size_t count) except -1
