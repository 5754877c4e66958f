# distutils: extra_compile_args = -fpeel-loops
"""Multiplies tiles, for products that are done before NumPy and its BLAS would have loaded.

Each sum runs in ascending inner index with nothing fused, and so equals the sparse join's.
"""

from fastmr._ext.matmul.tiles cimport STRIP_ROWS, Tile


cdef extern from "matmul/doublevec.h":
    ctypedef double doublevec "fm_doublevec"  # Cython passes + and * on to C
    enum:
        LANES "FM_DOUBLES"


cdef enum:
    DEPTH = 192  # rows of a panel, which then stays in the first cache
    HEIGHT = 40 * STRIP_ROWS  # rows that meet a panel, which stay in the second


def add_product(Tile total not None, Tile left not None, Tile right not None):
    cdef size_t band, step
    with nogil:
        for band in range((total.height + HEIGHT - 1) // HEIGHT):
            for step in range((right.height + DEPTH - 1) // DEPTH):
                add_step(total, left, right, band * HEIGHT, step * DEPTH)


cdef void add_step(Tile total, Tile left, Tile right, size_t top, size_t inner) noexcept nogil:
    cdef doublevec[2 * DEPTH] panel  # two vectors of each of some right rows
    cdef size_t row, column = 0, depth = min(right.height - inner, <size_t>DEPTH)
    while column < total.width:
        fill_panel(panel, right.values + inner * right.stride + column, right.stride, depth)
        row = top
        while row < min(top + HEIGHT, total.height):
            add_strip(total.values + row * total.stride + column, total.stride,
                      left.values + row * left.stride + inner, left.stride, panel, depth)
            row += STRIP_ROWS
        column += 2 * LANES


cdef inline void fill_panel(doublevec* panel, const double* values, size_t stride,
                            size_t depth) noexcept nogil:
    cdef size_t row
    for row in range(depth):
        panel[2 * row] = (<const doublevec*>(values + row * stride))[0]
        panel[2 * row + 1] = (<const doublevec*>(values + row * stride))[1]


cdef inline void add_strip(double* total, size_t total_stride, const double* left,
                           size_t left_stride, const doublevec* panel, size_t depth) noexcept nogil:
    cdef doublevec[STRIP_ROWS] first, second  # in registers
    cdef size_t row, inner
    cdef double factor
    for row in range(<size_t>STRIP_ROWS):
        first[row] = (<doublevec*>(total + row * total_stride))[0]
        second[row] = (<doublevec*>(total + row * total_stride))[1]
    for inner in range(depth):
        for row in range(<size_t>STRIP_ROWS):
            factor = left[row * left_stride + inner]
            first[row] = first[row] + panel[2 * inner] * factor
            second[row] = second[row] + panel[2 * inner + 1] * factor
    for row in range(<size_t>STRIP_ROWS):
        (<doublevec*>(total + row * total_stride))[0] = first[row]
        (<doublevec*>(total + row * total_stride))[1] = second[row]
