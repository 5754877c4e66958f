"""Lines of text, decoded."""

import weakref

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_Decode, PyUnicode_New
from libc.string cimport memcpy

from fastmr._ext.serial.values cimport append_utf8
from fastmr._ext.text.scan cimport memmem


cdef class TextReader:
    """Iterates a split as (byte offset, line). A line that does not decode is a bad record.

    `encoding` is that of the blocks, in which ASCII must stand for itself; `shown_encoding` is
    the one that the user named.
    """

    def __init__(self, TextBlocks blocks not None, str encoding, str errors, str shown_encoding):
        self.blocks, self._recoded, self._shown_encoding = blocks, Buffer(), shown_encoding
        self._encoding, self._errors = encoding.encode(), errors.encode()
        self._is_utf8 = encoding == "utf-8"
        blocks.split.reader = weakref.proxy(self)

    def current_line(self):
        """The number of the line that was read last."""
        return self.blocks.line_at(self._record_offset())

    def __iter__(self):
        return self

    def __next__(self):
        line = self._next_str()
        if line is None:
            raise StopIteration
        return self._record_offset(), line

    cdef str _next_str(self):
        while self._next_record() or (self._next_block() and self._next_record()):
            if (line := self._decode()) is not None:
                return line
        return None

    cdef bint next_text(self) except -1:
        while True:
            if self._next_record():
                if (line := self._decode()) is not None:
                    self._recoded.size = 0
                    append_utf8(self._recoded, line)
                    self.text, self.text_size = self._recoded.data, self._recoded.size
                    self.text_offset = self._record_offset()
                    self._line_is_open = self._cursor.line + self._cursor.size == self._cursor.end
                    self.records += not self._line_is_open
                    return True
            elif not self._next_block():
                self.records += self._line_is_open
                self._line_is_open = False
                return False
            elif self.blocks.delimiter is None and (self._block_is_ascii or (
                self._is_utf8 and scanner().is_utf8(self.blocks.data, self.blocks.size)
            )):
                return self._take_block(self.blocks.data, self.blocks.size)
            elif self.blocks.delimiter is None and self.blocks.cut_at_spaces and self._recode():
                return self._take_block(self._recoded.data, self._recoded.size)

    cdef bint _take_block(self, const uint8_t* text, size_t size) noexcept:
        self.text, self.text_size, self.text_offset = text, size, self.blocks.offset
        self._cursor.following = self._cursor.end
        self.records += self.blocks.count_ends(self.blocks.data, self.blocks.size)
        self._line_is_open = self.blocks.data[self.blocks.size - 1] not in b"\r\n"
        return True

    cdef bint _recode(self) except -1:
        """The whole block at once, which moves its lines' offsets. False if a line is bad."""
        try:
            text = PyUnicode_Decode(<char*>self.blocks.data, self.blocks.size, self._encoding,
                                    self._errors)
        except UnicodeDecodeError:
            return False
        self._recoded.size = 0
        append_utf8(self._recoded, text)
        return True

    cdef bint _next_block(self) except -1:
        if not self.blocks.next_block():
            return False
        self._block_is_ascii = scanner().is_ascii(self.blocks.data, self.blocks.size)
        start_lines(&self._cursor, self.blocks.data, self.blocks.size, False)
        return True

    cdef bint _next_record(self) noexcept:
        cdef LineCursor* cursor = &self._cursor
        if self.blocks.delimiter is None or cursor.following >= cursor.end:
            return next_line(cursor)
        cursor.line = cursor.following
        cdef size_t width = len(self.blocks.delimiter)
        cdef const uint8_t* found = memmem(cursor.line, cursor.end - cursor.line,
                                           <const char*>self.blocks.delimiter, width)
        cursor.size = (found if found else cursor.end) - cursor.line
        cursor.following = found + width if found else cursor.end
        return True

    cdef int64_t _record_offset(self) noexcept:
        cdef int64_t within = self._cursor.line - self.blocks.data
        return self.blocks.offset + (within if within else -<int64_t>self.blocks.bom_size)

    cdef str _decode(self):
        """The current record; None if it is bad and may be skipped."""
        if self._block_is_ascii and self._cursor.size != 1:  # single characters are shared
            line = PyUnicode_New(self._cursor.size, 127)
            memcpy(PyUnicode_DATA(line), self._cursor.line, self._cursor.size)
            return line
        try:
            return PyUnicode_Decode(<char*>self._cursor.line, self._cursor.size, self._encoding,
                                    self._errors)
        except UnicodeDecodeError as error:
            self.blocks.split.reject(
                self.current_line(),
                f"byte {error.start + 1} is not valid {self._shown_encoding}; name the file's "
                "encoding (--encoding, or encoding=), or what to do with such bytes "
                "(--errors replace, or errors=)"
            )
        return None


@cython.final
cdef class KeyValueReader:
    """Cuts each line of a TextReader at the first separator."""

    cdef TextReader lines
    cdef str separator

    def __cinit__(self, TextReader lines not None, str separator not None):
        self.lines, self.separator = lines, separator

    def __iter__(self):
        return self

    def __next__(self):
        line = self.lines._next_str()
        if line is None:
            raise StopIteration
        cdef Py_ssize_t at = line.find(self.separator)
        return (line, "") if at < 0 else (line[:at], line[at + len(self.separator):])
