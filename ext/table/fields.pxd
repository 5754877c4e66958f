cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memchr

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.text.parsing cimport Number


cdef struct Field:
    const uint8_t* text  # borrowed from the line, without blanks or quotes around it
    size_t size
    bint is_quoted  # so a quote within is doubled


# How a table's lines are cut into fields, and how its numbers are spelled.
@cython.final
cdef class Dialect:
    cdef uint8_t[256] separates  # whether each byte is a separator
    cdef bint splits_at_blanks  # a run of spaces and tabs is one separator
    cdef uint8_t mark  # the decimal mark to expect
    cdef str decimal  # "" while the file has shown no mark
    cdef bint is_declared  # the user named the mark, so the other one groups thousands
    cdef Field* fields  # of the last line that was cut
    cdef uint8_t _only_separator  # or 0
    cdef Buffer _fields, _ends, _text, _plain

    # Returns how many fields there are; 0 if a quote is left open.
    cdef Py_ssize_t cut(self, const uint8_t* line, size_t size) except -1
    # Cuts only at the last separator, after dropping up to `padding` at the end. Returns 1 or 2.
    cdef Py_ssize_t cut_last(self, const uint8_t* line, size_t size, size_t padding) except -1
    cdef bint read_number(self, const Field* field, Number* number) except -1
    # The Python number, exact however large; None if there is none.
    cdef object read_object(self, const Field* field)
    # Why a field is not read as a number.
    cdef str complain(self, str text)

    cdef void _trim(self, const uint8_t* text, const uint8_t* end, Field* field) noexcept
    cdef bint _is_padding(self, uint8_t byte) noexcept
    cdef Py_ssize_t _cut_plain(self, const uint8_t* line, size_t size) except -1
    cdef bytes _respell(self, str text)


cdef str field_text(const Field* field)


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c' ' or byte == c'\t'


cdef inline const uint8_t* find(const uint8_t* at, const uint8_t* end, int byte) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(at, byte, end - at)
    return found if found else end


cdef inline const uint8_t* closing_quote(const uint8_t* at, const uint8_t* end,
                                         int quote) noexcept nogil:
    """The first quote that is not doubled, or `end`."""
    while (at := find(at, end, quote)) + 1 < end and at[1] == quote:
        at += 2
    return at
