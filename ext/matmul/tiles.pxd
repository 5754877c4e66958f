cimport cython

from fastmr._ext.base.memory cimport Arena


cdef enum:  # a tile is padded with zeros to multiples of these
    STRIP_ROWS = 6
    STRIP_COLUMNS = 16


@cython.final
cdef class Tile:
    cdef Arena arena
    cdef double* values  # row by row, `stride` apart
    cdef readonly size_t height, width, stride
    cdef readonly double magnitude  # the greatest of the cells that were filled in, or NaN
