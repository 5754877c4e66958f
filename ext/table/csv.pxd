from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.table.fields cimport Field
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport LineCursor, TextReader


cdef struct Marks:
    uint8_t separator
    int quote  # -1 for none
    bint skips_spaces  # after a separator


cdef class FieldsReader:
    # The current record. It is borrowed from the block, or from `joined`.
    cdef const uint8_t* record
    cdef size_t size
    cdef int64_t offset
    cdef bint is_ascii
    cdef Field* fields  # set by `cut`; only those with doubled quotes count as `is_quoted`

    cdef bint next_record(self) except -1
    # Returns how many fields the record has: 0 if it is blank, and -1 if it is bad.
    cdef Py_ssize_t cut(self) except -2
    # A field's text; None if it cannot be decoded.
    cdef str text_of(self, Field field)
    # The same, but a field that cannot be decoded gets the record refused.
    cdef str decode(self, size_t place)
    # Rejects the record. It returns, with None, only if the record may be skipped.
    cdef object refuse(self, str reason)

    cdef TextBlocks blocks
    cdef TextReader reader  # only for how to decode
    cdef Marks marks
    cdef LineCursor cursor
    cdef int64_t start, end
    cdef bint in_quotes, block_is_ascii, block_has_quotes
    cdef Buffer joined, unquoted, gaps, found
    cdef object __weakref__

    cdef bint advance(self) except -1
    cdef bint line_ends_in_quotes(self) noexcept
    cdef bint join_lines(self) except -1
    cdef int unquote(self, Field* field) except -1
