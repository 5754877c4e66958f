# Pieces of a sort key made from fields of text. Each says where it ends, so pieces can follow
# one another, and can be reversed with `flip_from`.
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport load64, store64
from fastmr._ext.base.memory cimport Buffer


# Orders as the number at the start of the text: blanks, a minus, digits and a fraction, of any
# length. Text that starts with no number counts as zero.
cdef int append_decimal_key(Buffer out, const uint8_t* text, size_t size) except -1
# Orders as the bytes do.
cdef int append_bytes_key(Buffer out, const uint8_t* text, size_t size) except -1


cdef inline void flip_from(Buffer out, size_t start) noexcept:
    """Reverse the order of the piece that starts here."""
    cdef uint8_t* cursor = out.data + start
    cdef uint8_t* end = out.data + out.size
    while cursor < end:  # the last word may reach into the padding
        store64(cursor, ~load64(cursor))
        cursor += 8
