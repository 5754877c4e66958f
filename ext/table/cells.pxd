cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from fastmr._ext.base.bits cimport copy_padded
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.even cimport put_even_int
from fastmr._ext.serial.values cimport INT, MAX_NUMBER_BYTES, NONE, STR, append_float, append_head


cdef enum:
    MAX_ROWS = 1 << 16  # of a batch
    CELL_BYTES = 8  # that Arrow may take for a cell, even an empty one


# One column's values, encoded (serial/values.pxd) one after another.
@cython.final
cdef class Cells:
    cdef Buffer encoded
    cdef size_t count
    cdef uint32_t tags  # the `tag_bit` of each kind of value that may be there

    # Copies the padded value at the cursor, and moves the cursor past it.
    cdef int add(self, const uint8_t** cursor) except -1
    cdef int add_object(self, object value) except -1
    # Adds None until there are `count` cells.
    cdef int pad(self, size_t count) except -1

    # These three leave `tags` to the caller.
    cdef inline int add_int(self, int64_t number) except -1:
        self.count += 1
        self.encoded.advance_to(put_even_int(self.encoded.reserve(MAX_NUMBER_BYTES), number))
        return 0

    cdef inline int add_float(self, double number) except -1:
        self.count += 1
        return append_float(self.encoded, number)

    cdef inline int add_text(self, const uint8_t* padded, size_t size) except -1:
        self.count += 1
        append_head(self.encoded, STR, size)
        self.encoded.advance_to(copy_padded(self.encoded.reserve(size), padded, size))
        return 0


# Sorts the items of dicts into columns, by name.
@cython.final
cdef class NamedCells:
    cdef list names, columns  # each name as it is encoded, and its Cells
    cdef dict places  # of the encoded names
    cdef size_t rows

    # The column for the encoded name at the cursor, which is likely to be number `guess`.
    cdef Cells column(self, const uint8_t** cursor, size_t guess)
    cdef int add_dict(self, const uint8_t** cursor) except -1
    cdef dict by_name(self)


cdef inline uint32_t tag_bit(uint8_t tag) noexcept nogil:
    return 1 << ((INT if tag < NONE else tag) - NONE)
