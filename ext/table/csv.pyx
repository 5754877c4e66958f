"""CSV records, which may hold quoted line breaks.

A quote opens only at the start of a field, and is plain text elsewhere, as in Python's csv module.
"""

import weakref

from fastmr.errors import RecordError

cimport cython
from cpython.unicode cimport PyUnicode_Decode, PyUnicode_DecodeUTF8
from libc.stdint cimport INT64_MAX, int64_t, uint8_t
from libc.string cimport memchr

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.table.fields cimport closing_quote, find
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport LineCursor, TextReader, next_line, start_lines

# Of a record with line breaks. It bounds how far back a split looks for an open quote.
MAX_MULTILINE_BYTES = 8 << 20


cdef struct Marks:
    uint8_t separator
    int quote  # -1 for none
    bint skips_spaces  # after a separator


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

    cdef TextBlocks blocks
    cdef TextReader reader  # only for how to decode
    cdef Marks marks
    cdef LineCursor cursor
    cdef int64_t start, end, offset
    cdef bint in_quotes
    cdef const uint8_t* record  # borrowed from the block, or from `joined`
    cdef size_t size
    cdef Buffer joined, unquoted
    cdef object __weakref__

    def __init__(self, TextReader reader not None, layout, end=None, bint in_quotes=False):
        self.reader, self.blocks, self.marks = reader, reader.blocks, marks_of(layout)
        self.start, self.end = layout.start, INT64_MAX if end is None else end
        self.in_quotes, self.joined, self.unquoted = in_quotes, Buffer(), Buffer()
        self.blocks.split.reader = weakref.proxy(self)

    def current_line(self):
        return self.blocks.line_at(self.offset)

    def close(self):
        self.blocks.close()

    def __iter__(self):
        return self

    def __next__(self):
        while self.next_record():
            if (fields := self.cut(NULL, 0)) is not None:
                return self.blocks.offset + (self.cursor.following - self.blocks.data), fields
        raise StopIteration

    cdef inline bint advance(self) except -1:
        while not next_line(&self.cursor):
            if not self.blocks.next_block():
                return False
            start_lines(&self.cursor, self.blocks.data, self.blocks.size, False)
        return True

    cdef inline bint line_ends_in_quotes(self) noexcept:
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
            self.line_ends_in_quotes()
        self.joined.append(self.cursor.line, self.cursor.size)
        self.record, self.size = self.joined.data, self.joined.size
        return True

    cdef list cut(self, const uint8_t* wanted, size_t width):
        """The record's fields; [] if all are empty, and None if it is bad and may be skipped.

        Of the first `width`, one that is not `wanted` is None.
        """
        cdef const uint8_t* at = self.record
        cdef const uint8_t* end = at + self.size
        cdef const uint8_t* text
        cdef size_t size, filled = 0
        cdef list fields = []
        while at <= end:
            text = field_start(at, end, &self.marks)
            if text < end and text[0] == self.marks.quote:
                at = closing_quote(text + 1, end, self.marks.quote)
                text = self.unquote(text + 1, at, &size)
                at += 1
                while at < end and at[0] == c' ' != self.marks.separator:
                    at += 1
                if at < end and at[0] != self.marks.separator:
                    return self.refuse(f"field {len(fields) + 1} goes on after its closing quote; "
                                       "if quotes are plain text in this file, pass quote=None")
            else:
                at = find(text, end, self.marks.separator)
                size = at - text
            filled |= size
            try:
                fields.append(self.decode(text, size)
                              if <size_t>len(fields) >= width or wanted[len(fields)] else None)
            except UnicodeDecodeError:
                return self.refuse(
                    f"field {len(fields) + 1} is not valid {self.reader._shown_encoding}; name the "
                    "file's encoding (--encoding, or encoding=), or what to do with such bytes "
                    "(--errors replace, or errors=)"
                )
            at += 1
        return fields if filled and (len(fields) > 1 or self.record[:self.size].strip()) else []

    cdef inline const uint8_t* unquote(self, const uint8_t* text, const uint8_t* end,
                                       size_t* size) except NULL:
        cdef const uint8_t* quote = find(text, end, self.marks.quote)
        size[0] = end - text
        if quote == end:
            return text
        self.unquoted.size = 0
        while text < end:
            quote = find(text, end, self.marks.quote)
            self.unquoted.append(text, quote - text + (quote < end))
            text = quote + 2
        size[0] = self.unquoted.size
        return self.unquoted.data

    cdef inline str decode(self, const uint8_t* text, size_t size):
        if self.reader._is_utf8:
            return PyUnicode_DecodeUTF8(<char*>text, size, self.reader._errors)
        return PyUnicode_Decode(<char*>text, size, self.reader._encoding, self.reader._errors)

    cdef object refuse(self, str reason):
        self.blocks.split.reject(self.current_line(), reason)


@cython.final
cdef class CsvReader(FieldsReader):
    """Iterates (byte offset, dict). `columns` has a (name, field, converter or None) for each."""

    cdef tuple columns
    cdef bytes wanted  # for each field
    cdef dict blank

    def __init__(self, TextReader reader not None, layout, end, bint in_quotes, columns):
        FieldsReader.__init__(self, reader, layout, end, in_quotes)
        places = {place for _, place, _ in columns}
        self.columns = tuple(columns)
        self.wanted = bytes([place in places for place in range(layout.width)])
        self.blank = dict.fromkeys([name for name, _, _ in columns])

    def __next__(self):
        cdef list fields
        cdef Py_ssize_t width = len(self.wanted)
        while self.next_record():
            if not (fields := self.cut(self.wanted, width)):
                continue
            if len(fields) < width or (len(fields) > width and any(fields[width:])):
                self.refuse(f"expected {width} fields, found {len(fields)}")
            elif (row := self.as_row(fields)) is not None:
                return self.offset, row
        raise StopIteration

    cdef dict as_row(self, list fields):
        cdef dict row = self.blank.copy()
        cdef Py_ssize_t place
        for name, place, convert in self.columns:
            text = fields[place]
            if convert is None:
                row[name] = text
            elif text:
                try:
                    row[name] = convert(text)
                except (ValueError, ArithmeticError) as error:
                    return self.refuse(f"column {name!r}: {error}")
        return row
