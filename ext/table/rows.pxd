from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.table.fields cimport Dialect, Field
from fastmr._ext.text.lines cimport LineCursor, TextReader
from fastmr._ext.text.parsing cimport Number


cdef enum:
    MAX_ROWS = 256


# Reads the numbers of a split's rows, by its layout. Bad rows go to `split.reject`.
cdef class RowReader:
    cdef readonly size_t width  # numbers per row
    cdef readonly Py_ssize_t records  # good rows so far

    # Fills all `rows`, unless the split ends. Returns how many it read.
    cdef Py_ssize_t read_floats(self, double* target, size_t rows) except -1
    # Reads up to MAX_ROWS rows; none only at the end.
    cdef Py_ssize_t read_numbers(self, Number* target) except -1
    # Refuses a row of the last `read_numbers`. It returns only if the row may be skipped.
    cdef int reject(self, size_t row, str reason) except -1

    # For subclasses.
    cdef TextReader reader
    cdef object layout
    cdef Dialect dialect
    cdef LineCursor cursor  # `line` is the current row
    cdef int64_t[MAX_ROWS] offsets  # in the file, of the last rows that were read
    # Moves the cursor to the next stretch of text, which ends the life of the last.
    cdef bint next_text(self) except -1
    # Moves to the next row, which may take several calls of `next_text`.
    cdef bint next_row(self) except -1
    cdef int64_t row_offset(self) noexcept
    # Cuts the current row into `dialect.fields`. False if it is blank or bad.
    cdef bint cut_row(self) except -1
    cdef bint read_field(self, const Field* field, size_t column, Number* number) except -1
    # Rejects the current row, and returns False.
    cdef bint refuse(self, str reason) except -1

    cdef size_t _fields  # per row
    cdef Buffer _columns  # for each number, its field
    cdef Buffer _row  # of Numbers
    cdef int64_t _start
    cdef int _comment  # the byte that starts one, or -1
    cdef bint _has_lines, _reads_all
    cdef const uint8_t* _slow_until  # in the current text: short numbers are not worth a try
    cdef bint _read_carefully(self, Number* target) except -1
