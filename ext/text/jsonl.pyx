"""JSON Lines, in and out."""

import weakref

cimport cython
from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport key_to_value
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.table.cells cimport CELL_BYTES, MAX_ROWS, Cells
from fastmr._ext.table.row cimport is_row
from fastmr._ext.text.lines cimport LineCursor, TextReader, next_line, start_lines
from fastmr._ext.text.render cimport render_json
from fastmr._ext.text.writer cimport BufferedWriter

cdef object END = object()


cdef class JsonLinesReader:
    """Iterates a split as (byte offset, value). Blank lines are skipped.

    `parse` and `parse_again` take a line's bytes. The second gets those that the first refuses,
    and its ValueError makes the line a bad record.
    """

    cdef TextReader reader
    cdef object parse, parse_again
    cdef LineCursor cursor
    cdef int64_t offset
    cdef object __weakref__

    def __init__(self, TextReader reader not None, parse, parse_again):
        self.reader, self.parse, self.parse_again = reader, parse, parse_again
        reader.blocks.split.reader = weakref.proxy(self)

    def current_line(self):
        return self.reader.blocks.line_at(self.offset)

    def __iter__(self):
        return self

    def __next__(self):
        if (value := self.next_value()) is END:
            raise StopIteration
        return self.offset, value

    cdef object next_value(self):
        cdef bytes line
        while self.advance():
            line = self.cursor.line[:self.cursor.size]
            try:
                return self.parse(line)
            except (ValueError, RecursionError):
                pass
            try:
                if not line.isspace():
                    return self.parse_again(line)
            except (ValueError, RecursionError) as error:
                self.reader.blocks.split.reject(self.current_line(), str(error))
        return END

    cdef bint advance(self) except -1:
        while True:
            if not next_line(&self.cursor):
                if not self.reader.next_text():
                    return False
                start_lines(&self.cursor, self.reader.text, self.reader.text_size, False)
            elif self.cursor.size:
                self.offset = self.reader.text_offset + (self.cursor.line - self.reader.text)
                if self.offset == <int64_t>self.reader.blocks.bom_size:
                    self.offset = 0
                return True


@cython.final
cdef class JsonColumnsReader(JsonLinesReader):
    """Gives dicts with just the `names`.

    `parse_again` gives a tuple of their values, and `parse` that or what `as_tuple` makes one of.
    """

    cdef object as_tuple
    cdef dict blank

    def __init__(self, TextReader reader not None, parse, parse_again, as_tuple, names):
        JsonLinesReader.__init__(self, reader, parse, parse_again)
        self.as_tuple, self.blank = as_tuple, dict.fromkeys(names)

    def __next__(self):
        if (values := self.next_values()) is None:
            raise StopIteration
        cdef dict row = self.blank.copy()
        cdef Py_ssize_t place
        for place, name in enumerate(self.blank):
            row[name] = values[place]
        return self.offset, row

    def read_columns(self, size_t memory):
        """(Cells for each name, the number of rows), of about `memory` bytes."""
        cdef list columns = [Cells() for _ in self.blank]
        cdef Py_ssize_t place
        cdef size_t rows = 0, size = 0
        while size <= memory and rows < MAX_ROWS and (values := self.next_values()) is not None:
            size, rows = 0, rows + 1
            for place in range(len(columns)):
                (<Cells>columns[place]).add_object(values[place])
                size += (<Cells>columns[place]).encoded.size + CELL_BYTES * rows
        return dict(zip(self.blank, columns)), rows

    cdef inline tuple next_values(self):
        value = self.next_value()
        return None if value is END else value if type(value) is tuple else self.as_tuple(value)


@cython.final
cdef class JsonLinesWriter(BufferedWriter):
    """A dict under the key None is the line's object; any other record has `key` and `value`."""

    cdef Buffer key

    def __cinit__(self):
        self.key = Buffer()

    cdef int render(self, const Record* record) except -1:
        cdef const uint8_t* cursor = record.value
        if is_row(record):
            render_json(self.out, &cursor)
            return self.out.append_byte(c'\n')
        self.key.size = 0
        key_to_value(self.key, record)
        self.append_member(b'{"key": ', self.key.data)
        self.append_member(b', "value": ', record.value)
        return self.out.append(<const char*>b"}\n", 2)

    cdef inline int append_member(self, bytes start, const uint8_t* value) except -1:
        self.out.append(<const char*>start, len(start))
        return render_json(self.out, &value)
