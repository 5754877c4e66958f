"""Rows written as `(20,30) (50,61)`, many to a line, and a line may be endless."""

from fastmr.errors import brief

cimport cython
from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport decode_utf8
from fastmr._ext.table.rows cimport RowReader
from fastmr._ext.text.lines cimport TextReader
from fastmr._ext.text.scan cimport is_space


@cython.final
cdef class BracketReader(RowReader):
    """Each row is what stands between a pair of brackets."""

    cdef Buffer joined  # a row that a cut in its line ran through

    def __init__(self, TextReader reader not None, layout):
        RowReader.__init__(self, reader, layout)
        reader.blocks.cut_at_spaces = True
        self.joined = Buffer()

    cdef bint next_row(self) except -1:
        cdef const uint8_t* at
        while True:
            at = self.cursor.following
            while at < self.cursor.end and (is_space(at[0]) or at[0] in b',;"[]'):
                at += 1
            self.cursor.following = at
            if at == self.cursor.end:
                if not self.next_text():
                    return False
            elif self.take_row():
                return True

    cdef bint take_row(self) except -1:
        cdef const uint8_t* start = self.cursor.following
        self.cursor.line, self.cursor.size = start, self.step_to_bracket(start + 1) - start
        if self.cursor.following == self.cursor.end and self.line_goes_on():
            self.join_pieces()
        cdef bint is_closed = (self.cursor.following < self.cursor.end
                               and self.cursor.following[0] == c')')
        self.cursor.following += is_closed
        if self.cursor.line[0] == c'(' and is_closed and self.cursor.size > 1:
            self.cursor.line += 1
            self.cursor.size -= 1
            return True
        found = decode_utf8(self.cursor.line, self.cursor.size) + ")" * is_closed
        return self.refuse(f"expected a point in brackets, found {brief(found.strip())}")

    cdef inline const uint8_t* step_to_bracket(self, const uint8_t* at) noexcept:
        while at < self.cursor.end and at[0] not in b"()\r\n":
            at += 1
        self.cursor.following = at
        return at

    cdef inline bint line_goes_on(self) noexcept:
        return (self.reader._line_is_open and not self.reader.blocks._done
                and (self.cursor.end - 1)[0] in b" \t")

    cdef int join_pieces(self) except -1:
        cdef const uint8_t* start
        self.joined.size = 0
        self.joined.append(self.cursor.line, self.cursor.size)
        while self.cursor.following == self.cursor.end and self.line_goes_on():
            if not self.next_text():
                break
            start = self.cursor.following
            self.joined.append(start, self.step_to_bracket(start) - start)
        self.cursor.line, self.cursor.size = self.joined.data, self.joined.size
        return 0

    cdef int64_t row_offset(self) noexcept:
        if self.cursor.line == self.joined.data or self.cursor.line == self.joined.data + 1:
            return self.reader.text_offset
        return RowReader.row_offset(self)
