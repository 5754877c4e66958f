"""Reads rows of numbers: plain ones in one pass, and the rest by way of their fields."""

from fastmr._ext.table.fields import marks_shown
from fastmr.errors import brief

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.table.fields cimport field_text
from fastmr._ext.text.lines cimport next_line, start_lines
from fastmr._ext.text.parsing cimport WHOLE, scan_number

ctypedef fused Target:
    double
    Number


cdef inline const uint8_t* scan_into(const uint8_t* text, const uint8_t* end, uint8_t mark,
                                     Target* target) noexcept nogil:
    cdef Number number
    if Target is Number:
        return scan_number(text, end, mark, target)
    else:
        text = scan_number(text, end, mark, &number)
        if text:
            target[0] = number.real
        return text


cdef inline bint read_plain(RowReader rows, Target* target) noexcept:
    """A row of nothing but numbers and separators, with blanks only before numbers."""
    cdef const uint8_t* cursor = rows.cursor.line
    cdef const uint8_t* end = cursor + rows.cursor.size
    cdef const uint8_t* separates = rows.dialect.separates
    cdef uint8_t mark = rows.dialect.mark
    cdef Target* last = target + rows.width - 1
    while True:
        while unlikely(cursor[0] == c' ') and cursor < end:
            cursor += 1
        if unlikely(not (cursor := scan_into(cursor, end, mark, target))):
            return False
        if target == last:
            return cursor == end
        if unlikely(cursor == end or not separates[cursor[0]]):
            return False
        cursor += 1
        target += 1


cdef inline bint read_row(RowReader rows, Target* target) except -1:
    cdef Number* row = <Number*>rows._row.data
    cdef size_t index
    if likely(rows._reads_all and read_plain(rows, target)):
        return True
    if Target is Number:
        return rows._read_carefully(target)
    else:
        if not rows._read_carefully(row):
            return False
        for index in range(rows.width):
            target[index] = row[index].real
        return True


cdef inline bint advance(RowReader rows) except -1:
    return likely(rows._has_lines and next_line(&rows.cursor)) or rows.next_row()


cdef class RowReader:
    """Iterates a split of a table as (byte offset, numbers), or reads it in bulk."""

    def __init__(self, TextReader reader not None, layout):
        cdef size_t column
        self.reader, self.layout, self.dialect = reader, layout, layout.dialect()
        self.width, self._fields, self._start = len(layout.columns), layout.width, layout.start
        self._comment = ord(layout.comment) if layout.comment else -1
        self._has_lines = not layout.bracketed
        self._reads_all = self.width and layout.columns == tuple(range(layout.width))
        self._columns, self._row = Buffer(), Buffer()
        self._row.reserve(self.width * sizeof(Number))
        for column in layout.columns:
            self._columns.append(&column, sizeof(column))

    def __iter__(self):
        return self

    def __next__(self):
        cdef Number* row = <Number*>self._row.data
        while self.next_row():
            if read_row(self, row):
                self.records += 1
                return self.row_offset(), tuple([
                    row[index].whole if row[index].kind == WHOLE else <object>row[index].real
                    for index in range(self.width)
                ])
        raise StopIteration

    def current_line(self):
        return self.reader.blocks.line_at(self.row_offset())

    def read_into(self, buffer):
        """Fill a buffer of float64 with rows, and return how many; fewer only at the end."""
        cdef Py_buffer view
        PyObject_GetBuffer(buffer, &view, PyBUF_WRITABLE | PyBUF_C_CONTIGUOUS)
        try:
            return self.read_floats(<double*>view.buf,
                                    view.len // sizeof(double) // max(self.width, <size_t>1))
        finally:
            PyBuffer_Release(&view)

    cdef Py_ssize_t read_floats(self, double* target, size_t rows) except -1:
        cdef size_t count = 0
        while count < rows and advance(self):
            count += read_row(self, target + count * self.width)
        self.records += count
        return count

    cdef Py_ssize_t read_numbers(self, Number* target) except -1:
        cdef size_t count = 0
        while count < MAX_ROWS and advance(self):
            self.offsets[count] = self.row_offset()
            count += read_row(self, target + count * self.width)
        self.records += count
        return count

    cdef int reject(self, size_t row, str reason) except -1:
        self.reader.blocks.split.reject(self.reader.blocks.line_at(self.offsets[row]), reason)
        self.records -= 1
        return 0

    cdef bint next_text(self) except -1:
        cdef int64_t skipped
        while self.reader.next_text():
            skipped = max(self._start - self.reader.text_offset, 0)
            # A line that was recoded comes alone and without its end, and its size has changed.
            if not skipped or (skipped < <int64_t>self.reader.text_size
                               and self.reader.text[skipped - 1] in b"\r\n"):
                start_lines(&self.cursor, self.reader.text + skipped,
                            self.reader.text_size - skipped, False)
                return True
        return False

    cdef bint next_row(self) except -1:
        while not next_line(&self.cursor):
            if not self.next_text():
                return False
        return True

    cdef int64_t row_offset(self) noexcept:
        if self.reader.text != self.reader.blocks.data:
            return self.reader.text_offset
        return self.reader.text_offset + (self.cursor.line - self.reader.text)

    cdef bint cut_row(self) except -1:
        if self.cursor.size and self.cursor.line[0] == self._comment:
            return False
        cdef size_t count = self.dialect.cut(self.cursor.line, self.cursor.size), filled = count
        if not count:
            return self.refuse("a quote is not closed on its line")
        while filled and not self.dialect.fields[filled - 1].size:
            filled -= 1
        if filled and not filled <= self._fields <= count:
            return self.refuse(f"expected {self._fields} fields, found {count}")
        return filled != 0

    cdef bint _read_carefully(self, Number* target) except -1:
        cdef const size_t* columns = <const size_t*>self._columns.data
        cdef size_t index
        if not self.cut_row():
            return False
        for index in range(self.width):
            if not self.read_field(&self.dialect.fields[columns[index]], columns[index],
                                   &target[index]):
                return False
        return True

    cdef bint read_field(self, const Field* field, size_t column, Number* number) except -1:
        if self.dialect.read_number(field, number):
            return True
        text = field_text(field)
        reason = f"expected a number, found {brief(text)}" if text else "the value is missing"
        if marks_shown(text) == ".,":
            reason = (f"{text} may have a decimal mark or a thousands mark; "
                      "name the decimal mark (--decimal, or decimal=)")
        return self.refuse(f"field {column + 1}: {reason}")

    cdef bint refuse(self, str reason) except -1:
        self.reader.blocks.split.reject(self.current_line(), reason)
        return False
