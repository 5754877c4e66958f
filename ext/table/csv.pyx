"""CSV records, which may hold quoted line breaks.

A quote opens only at the start of a field, and is plain text elsewhere, as in Python's csv module.
"""

import weakref

from fastmr._ext.table.sample import note_total_row
from fastmr.errors import RecordError

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_Decode, PyUnicode_New
from libc.stdint cimport INT64_MAX, uint32_t
from libc.string cimport memchr, memcpy

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.table.fields cimport closing_quote, find
from fastmr._ext.text.lines cimport next_line, start_lines
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner

# Of a record with line breaks. It bounds how far back a split looks for an open quote.
MAX_MULTILINE_BYTES = 8 << 20


cdef Marks marks_of(layout) except *:
    return Marks(ord(layout.separator), ord(layout.quote) if layout.quote else -1,
                 layout.skips_spaces)


cdef inline const uint8_t* field_start(const uint8_t* at, const uint8_t* end,
                                       const Marks* marks) noexcept nogil:
    while marks.skips_spaces and at < end and at[0] == c' ':
        at += 1
    return at


cdef bint ends_in_quotes(const uint8_t* at, size_t size, bint in_quotes,
                         const Marks* marks) noexcept nogil:
    """Whether a line ends within quotes, given whether it starts so."""
    cdef const uint8_t* end = at + size
    if marks.quote < 0 or find(at, end, marks.quote) == end:
        return in_quotes
    while True:
        if not in_quotes:
            at = field_start(at, end, marks)
            in_quotes = at < end and at[0] == marks.quote
            at += in_quotes
        if in_quotes and (at := closing_quote(at, end, marks.quote)) == end:
            return True
        if (at := find(at, end, marks.separator)) == end:
            return False
        at, in_quotes = at + 1, False


cdef inline const uint8_t* take_quoted(const uint8_t* at, const uint8_t* end, const Marks* marks,
                                       Field* field) noexcept nogil:
    """Returns where the field ends, or NULL if text follows its closing quote."""
    cdef const uint8_t* quote = find(at + 1, end, marks.quote)
    cdef const uint8_t* closing = quote
    if quote + 1 < end and quote[1] == marks.quote:
        closing = closing_quote(quote, end, marks.quote)
    field[0] = Field(at + 1, closing - at - 1, closing != quote)
    at = closing + 1
    while at < end and at[0] == c' ' != marks.separator:
        at += 1
    return at if at >= end or at[0] == marks.separator else <const uint8_t*>NULL


def follow_quotes(TextBlocks blocks not None, layout):
    """Whether the blocks end within quotes: if they start outside quotes, and if within.

    None stands for a start that would make a record too long, and so cannot be the true one.
    """
    cdef Marks marks = marks_of(layout)
    cdef LineCursor cursor
    cdef bint[2] in_quotes = [False, True]
    cdef bint[2] is_possible = [True, True]
    cdef int64_t[2] open_bytes = [0, 0]
    cdef int64_t limit = MAX_MULTILINE_BYTES
    cdef int guess
    cdef bint has_quotes
    while blocks.next_block():
        has_quotes = memchr(blocks.data, marks.quote, blocks.size) != NULL
        start_lines(&cursor, blocks.data, blocks.size, False)
        if not has_quotes:  # then the block is as good as one line
            cursor.line, cursor.following = blocks.data, cursor.end
        while next_line(&cursor) if has_quotes else cursor.line < cursor.end:
            for guess in range(2):
                if has_quotes:
                    in_quotes[guess] = ends_in_quotes(cursor.line, cursor.size, in_quotes[guess],
                                                      &marks)
                open_bytes[guess] = (open_bytes[guess] + (cursor.following - cursor.line)
                                     if in_quotes[guess] else 0)
                is_possible[guess] &= open_bytes[guess] <= limit
            cursor.line = cursor.following
    return tuple([in_quotes[guess] if is_possible[guess] else None for guess in range(2)])


cdef class FieldsReader:
    """Iterates (where it ends, list of fields) for each record that starts before `end`.

    The text must reach past `end`. `in_quotes` says whether its first line starts within quotes.
    """

    def __init__(self, TextReader reader not None, layout, end=None, bint in_quotes=False):
        self.reader, self.blocks, self.marks = reader, reader.blocks, marks_of(layout)
        self.start, self.end = layout.start, INT64_MAX if end is None else end
        self.in_quotes, self.joined, self.unquoted = in_quotes, Buffer(), Buffer()
        self.gaps, self.found = Buffer(), Buffer()
        self.blocks.split.reader = weakref.proxy(self)

    def current_line(self):
        return self.blocks.line_at(self.offset)

    def close(self):
        self.blocks.close()

    def __iter__(self):
        return self

    def __next__(self):
        cdef Py_ssize_t count
        while self.next_record():
            count, fields = self.cut(), []
            while len(fields) < count and (text := self.decode(len(fields))) is not None:
                fields.append(text)
            if len(fields) == count:
                return self.blocks.offset + (self.cursor.following - self.blocks.data), fields
        raise StopIteration

    cdef bint advance(self) except -1:
        while not next_line(&self.cursor):
            if not self.blocks.next_block():
                return False
            start_lines(&self.cursor, self.blocks.data, self.blocks.size, False)
            note_total_row(self.blocks)
            self.block_is_ascii = scanner().is_ascii(self.blocks.data, self.blocks.size)
            self.block_has_quotes = memchr(self.blocks.data, self.marks.quote,
                                           self.blocks.size) != NULL
        return True

    cdef bint line_ends_in_quotes(self) noexcept:
        if self.block_has_quotes:
            self.in_quotes = ends_in_quotes(self.cursor.line, self.cursor.size, self.in_quotes,
                                            &self.marks)
        return self.in_quotes

    cdef bint next_record(self) except -1:
        cdef int64_t within
        while self.advance():
            within = self.cursor.line - self.blocks.data
            self.offset = self.blocks.offset + (within or -<int64_t>self.blocks.bom_size)
            if self.offset >= self.end:
                self.close()
                return False
            if self.in_quotes:  # the rest of a record that an earlier split owns
                self.line_ends_in_quotes()
            elif self.offset >= self.start:
                self.record, self.size = self.cursor.line, self.cursor.size
                self.is_ascii = self.block_is_ascii
                return not self.line_ends_in_quotes() or self.join_lines()
        return False

    cdef bint join_lines(self) except -1:
        self.joined.size = 0
        while self.in_quotes:
            self.joined.append(self.cursor.line, self.cursor.following - self.cursor.line)
            # Never a record to skip: where the next one starts is anyone's guess.
            if self.joined.size > MAX_MULTILINE_BYTES or not self.advance():
                raise RecordError(
                    self.blocks.split.name, self.current_line(),
                    f"a quote is not closed, at least within {MAX_MULTILINE_BYTES >> 20} MiB; "
                    "if quotes are plain text in this file, pass quote=None"
                )
            self.is_ascii &= self.block_is_ascii
            self.line_ends_in_quotes()
        self.joined.append(self.cursor.line, self.cursor.size)
        self.record, self.size = self.joined.data, self.joined.size
        return True

    cdef Py_ssize_t cut(self) except -2:
        cdef const uint8_t* at = self.record
        cdef const uint8_t* end = at + self.size
        cdef uint32_t* gap = <uint32_t*>self.gaps.reserve(
            sizeof(uint32_t) * (self.size + POSITIONS_SLACK)
        )
        cdef size_t filled = 0, count = scanner().find(at, self.size, self.marks.separator,
                                                       self.marks.separator, gap)
        gap[count] = self.size
        cdef Field* field = <Field*>self.found.reserve((count + 1) * sizeof(Field))
        self.fields = field
        while at <= end:
            at = field_start(at, end, &self.marks)
            if likely(at == end or at[0] != self.marks.quote):
                while unlikely(self.record + gap[0] < at):
                    gap += 1
                field[0] = Field(at, self.record + gap[0] - at, False)
                at, gap = self.record + gap[0], gap + 1
            elif not (at := take_quoted(at, end, &self.marks, field)):
                self.refuse(f"field {field - self.fields + 1} goes on after its closing quote; "
                            "if quotes are plain text in this file, pass quote=None")
                return -1
            filled |= field.size
            at, field = at + 1, field + 1
        count = field - self.fields
        return count if filled and (count > 1 or self.record[:self.size].strip()) else 0

    cdef int unquote(self, Field* field) except -1:
        """Undoes its doubled quotes, in a copy that lasts until the next call."""
        cdef const uint8_t* text = field.text
        cdef const uint8_t* end = text + field.size
        cdef const uint8_t* quote
        self.unquoted.size = 0
        while text < end:
            quote = find(text, end, self.marks.quote)
            self.unquoted.append(text, quote - text + (quote < end))
            text = quote + 2
        field[0] = Field(self.unquoted.data, self.unquoted.size, False)
        return 0

    cdef str text_of(self, Field field):
        if unlikely(field.is_quoted):
            self.unquote(&field)
        if self.is_ascii and field.size > 1:  # single characters are shared
            text = PyUnicode_New(field.size, 127)
            memcpy(PyUnicode_DATA(text), field.text, field.size)
            return text
        try:
            return PyUnicode_Decode(<char*>field.text, field.size, self.reader._encoding,
                                    self.reader._errors)
        except UnicodeDecodeError:
            return None

    cdef str decode(self, size_t place):
        if (text := self.text_of(self.fields[place])) is None:
            self.refuse(
                f"field {place + 1} is not valid {self.reader._shown_encoding}; name the file's "
                "encoding (--encoding, or encoding=), or what to do with such bytes "
                "(--errors replace, or errors=)"
            )
        return text

    cdef object refuse(self, str reason):
        self.blocks.split.reject(self.current_line(), reason)
