"""The interface of the ways to add up the terms of rows."""


cdef class Accumulator:
    """The base, which drops what it gets."""

    cdef int64_t admit(self, int64_t row) noexcept nogil:
        return row

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        return 0

    cdef int drain(self) except -1 nogil:
        return 0
