"""The rows of a CSV file with their types: as dicts, or many at once as columns."""

from codecs import BOM_UTF8

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from fastmr._ext.base.bits cimport unlikely
from fastmr._ext.serial.values cimport FLOAT, INT, STR
from fastmr._ext.table.cells cimport CELL_BYTES, MAX_ROWS, Cells, tag_bit
from fastmr._ext.table.csv cimport FieldsReader
from fastmr._ext.table.fields cimport Dialect, Field
from fastmr._ext.text.lines cimport TextReader
from fastmr._ext.text.parsing cimport MAX_DIGITS, WHOLE, Number, scan_digits, scan_number
from fastmr._ext.text.scan cimport scanner


cdef enum:
    OBJECT_BYTES = 64

cdef object BAD = object()


@cython.final
cdef class Column:
    cdef str name
    cdef size_t place
    cdef uint8_t tag  # STR, INT or FLOAT; 0 for a function of the user's
    cdef object convert
    # Of the batch being read. Encoding a date, say, would be far slower than listing it.
    cdef Cells cells
    cdef list objects
    cdef size_t size_before  # of `cells`, without the current row

    def __cinit__(self, str name, size_t place, convert, Dialect dialect not None):
        self.name, self.place = name, place
        self.tag = STR if convert is str else INT if convert is int else FLOAT * (convert is float)
        self.convert = {INT: dialect.to_int, FLOAT: dialect.to_float}.get(self.tag, convert)

    cdef int start_batch(self) except -1:
        self.cells, self.objects = Cells(), []
        self.cells.tags = tag_bit(self.tag)
        return 0

    cdef int undo_row(self) except -1:
        if self.tag:
            self.cells.encoded.size = self.size_before
            self.cells.count -= 1
        else:
            self.objects.pop()
        return 0


@cython.final
cdef class CsvReader(FieldsReader):
    """Iterates (byte offset, dict). `columns` has a (name, field, type) for each.

    The `dialect` reads numbers, where the type is int or float.
    """

    cdef tuple columns
    cdef dict blank
    cdef Py_ssize_t width
    cdef uint8_t mark
    cdef tuple header  # empty if a row cannot be told from it
    cdef bytes last_name  # as a row would spell it; None if there are several ways

    def __init__(self, TextReader reader not None, layout, end, bint in_quotes, columns,
                 Dialect dialect not None):
        FieldsReader.__init__(self, reader, layout, end, in_quotes)
        self.columns = tuple([Column(*column, dialect) for column in columns])
        self.blank = dict.fromkeys([name for name, _, _ in columns])
        self.width, self.mark = layout.width, dialect.mark
        self.header = layout.header if len(layout.header) > 1 else ()
        if self.header and reader._errors == b"strict":
            name = self.header[self.width - 1]
            if not (layout.quote and layout.quote in name):
                self.last_name = name.encode(reader._encoding.decode(), "replace")

    def __next__(self):
        while self.next_row():
            if (row := self.as_dict()) is not None:
                return self.offset, row
        raise StopIteration

    def read_columns(self, size_t memory):
        """(Cells or a list for each name, the number of rows), of about `memory` bytes.

        There are no rows only at the end.
        """
        cdef Column column
        cdef size_t rows = 0, size = 0
        for column in self.columns:
            column.start_batch()
        while (size <= memory or not rows) and rows < MAX_ROWS and self.next_row():
            rows += self.add_to_columns(&size)
        return {column.name: column.cells if column.tag else column.objects
                for column in self.columns}, rows

    cdef inline bint next_row(self) except -1:
        cdef Py_ssize_t count, filled
        while self.next_record():
            filled = count = self.cut()
            while unlikely(filled > self.width) and not self.fields[filled - 1].size:
                filled -= 1
            if count <= 0:
                continue
            if unlikely(filled != self.width):
                self.refuse(f"expected {self.width} fields, found {count}")
            elif unlikely(self.may_be_header()) and self.repeats_header():
                self.blocks.split.note("skipped the header where it is repeated")
            else:
                return True
        return False

    cdef inline bint may_be_header(self) noexcept:
        cdef const Field* last = &self.fields[self.width - 1]
        if self.last_name is None:
            return len(self.header) > 0
        return (last.size == <size_t>len(self.last_name)
                and memcmp(last.text, <const char*>self.last_name, last.size) == 0)

    cdef bint repeats_header(self) except -1:
        """As where files were joined. A byte order mark may come along, and hide a quote."""
        cdef Py_ssize_t place
        cdef Field field
        cdef bytes text
        for place in range(self.width):
            field = self.fields[place]
            if not place and (text := field.text[:field.size]).startswith(BOM_UTF8):
                text = text.removeprefix(BOM_UTF8).strip(b'"')
                field.text, field.size = text, len(text)
            if self.text_of(field) != self.header[place]:
                return False
        return True

    cdef inline bint has_plain_number(self, Column column, Number* number) noexcept:
        cdef const Field* field = &self.fields[column.place]
        cdef const uint8_t* end = field.text + field.size
        cdef uint64_t digits = 0
        if column.tag == INT and 0 < field.size < MAX_DIGITS and (
            scan_digits(field.text, end, &digits) == end
        ):
            number.whole = digits
            return True
        return (column.tag in (INT, FLOAT)
                and scan_number(field.text, end, self.mark, number) == end
                and (column.tag == FLOAT or number.kind == WHOLE))

    cdef object convert(self, Column column):
        """BAD if the row is, and may be skipped."""
        if (text := self.decode(column.place)) is None:
            return BAD
        if column.tag == STR:
            return text
        try:
            return column.convert(text) if text else None
        except (ValueError, ArithmeticError) as error:
            self.refuse(f"column {column.name!r}: {error}")
        return BAD

    cdef dict as_dict(self):
        cdef dict row = self.blank.copy()
        cdef Column column
        cdef Number number
        for column in self.columns:
            if self.has_plain_number(column, &number):
                value = <object>number.whole if column.tag == INT else <object>number.real
            elif (value := self.convert(column)) is BAD:
                return None
            row[column.name] = value
        return row

    cdef inline bint add_to_columns(self, size_t* size) except -1:
        cdef Column column
        cdef Number number
        cdef const Field* field
        cdef Py_ssize_t done
        for done in range(len(self.columns)):
            column = <Column>self.columns[done]
            field, column.size_before = &self.fields[column.place], column.cells.encoded.size
            size[0] += field.size + (CELL_BYTES if column.tag else OBJECT_BYTES)
            if column.tag == STR and self.is_plain_text(field):
                column.cells.add_text(field.text, field.size)
            elif self.has_plain_number(column, &number):
                if column.tag == INT:
                    column.cells.add_int(number.whole)
                else:
                    column.cells.add_float(number.real)
            elif (value := self.convert(column)) is BAD:
                for column in self.columns[:done]:
                    column.undo_row()
                return False
            elif column.tag:
                column.cells.add_object(value)
            else:
                column.objects.append(value)
        return True

    cdef inline bint is_plain_text(self, const Field* field) noexcept:
        return not field.is_quoted and (
            self.is_ascii or (self.reader._is_utf8 and scanner().is_utf8(field.text, field.size))
        )
