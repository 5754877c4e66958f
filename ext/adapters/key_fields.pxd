cimport cython

from fastmr._ext.adapters.text_records cimport Text
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.base.recipe cimport Recipe


# One -k option. Fields and characters count from 1; an end of 0 is that of the key or field.
cdef struct FieldRange:
    size_t field, character, end_field, end_character
    bint numeric, reverse


@cython.final
cdef class KeyFields(Recipe):
    cdef bytes separator
    cdef Buffer storage  # of `ranges`
    cdef const FieldRange* ranges
    cdef size_t count

    # Append a key that sorts by the ranges, and its hint. Returns the size of the hint.
    cdef Py_ssize_t append_sort_key(self, Buffer out, Text key) except -1
    # The bytes of a key that a range covers; `data` is NULL if the key is too short for it.
    cdef Text select(self, Text key, const FieldRange* wanted) noexcept
    # Where a field starts in the key; beyond its end if there are too few.
    cdef size_t _field_start(self, Text key, size_t field) noexcept
