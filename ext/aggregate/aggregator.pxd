from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.base.recipe cimport Recipe
from fastmr._ext.shuffle.records cimport Record


# A state is `state_size` bytes, aligned to 8 and zero at first. What does not fit there goes in
# `objects`, which the state refers to by position, and is added up in `object_bytes`.
cdef class Aggregator(Recipe):
    cdef size_t state_size
    cdef list objects
    cdef size_t object_bytes

    # Fold in one encoded value, and return its end.
    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL
    # Fold in records from the first on, for as long as that is quick and cannot fail; count them.
    cdef size_t add_easy(self, uint8_t** states, const Record* records, size_t count) noexcept
    # Append the state in a form that loses nothing, for `merge`.
    cdef int save(self, const uint8_t* state, Buffer out) except -1
    # Fold in what `save` wrote. By default, that is a row of values to `add`.
    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1
    # Append the result as an encoded value.
    cdef int finish(self, const uint8_t* state, Buffer out) except -1
    # No state is in use any more.
    cdef int forget(self) except -1
    # Add an item of about `size` bytes to `objects`, and return its position.
    cdef Py_ssize_t keep(self, object item, size_t size) except -1
