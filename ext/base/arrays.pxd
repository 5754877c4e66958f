cimport cython


# Holds the memory of a C-contiguous array in place, for as long as it lives.
@cython.final
cdef class View:
    cdef Py_buffer _buffer
    cdef void* data
    cdef size_t rows, width  # the first dimension, and the product of the others
    cdef bint is_narrow  # its items have four bytes


# Checks that the items are of one of the `kinds` (struct's letters), and any size that is given.
cdef View view(object array, str kinds, Py_ssize_t rows=*, Py_ssize_t width=*)
