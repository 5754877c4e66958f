"""Reads rows of numbers, by the fastest of three ways that each row allows.

Rows of short numbers are read many at a time, other plain rows one by one, and the rest by way
of their fields. Only that last way refuses a row.
"""

from fastmr._ext.table.sample import note_total_row

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
)
from libc.stdint cimport INT64_MAX, uint32_t

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.base.memory cimport PADDING
from fastmr._ext.table.fields cimport field_text
from fastmr._ext.table.short cimport MAX_SHORT, ShortNumbers, short_kernels
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport next_line, start_lines
from fastmr._ext.text.parsing cimport REAL, WHOLE, scan_number
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef enum:
    STRETCH_BYTES = 16 << 10
    USUAL_BYTES = 12  # of a number with its separator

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


cdef inline void store_short(const ShortNumbers* numbers, size_t at, Target* target) noexcept nogil:
    if Target is Number:
        target[0] = Number(numbers.reals[at], numbers.wholes[at],
                           REAL if numbers.has_mark[at] else WHOLE)
    else:
        target[0] = numbers.reals[at]


cdef size_t read_short_rows(RowReader rows, Target* target, size_t first, size_t limit) noexcept:
    """Reads into rows `first` to `limit` until a row is not plain; returns the row it got to."""
    cdef uint8_t[STRETCH_BYTES + PADDING] flags
    cdef uint32_t[STRETCH_BYTES + POSITIONS_SLACK] ends
    cdef ShortNumbers numbers
    cdef const uint8_t* text = rows.cursor.following
    cdef const uint8_t* separates = rows.dialect.separates
    cdef size_t width = rows.width, left = rows.cursor.end - text
    cdef size_t size = min(left, <size_t>STRETCH_BYTES, (limit - first) * width * USUAL_BYTES + 64)
    short_kernels().flag_ends(text, size, rows.dialect.mark, flags)
    cdef size_t count = scanner().find(flags, size, 0xFF, 0xFF, ends)
    cdef size_t at, end, start, expected = 0, line = 0, column = 0, row = first
    target += first * width
    for at in range(min(count // width, limit - first) * width):
        if unlikely(at % MAX_SHORT == 0):
            short_kernels().parse(text, &ends[at], min(count - at, <size_t>MAX_SHORT),
                                  rows.reader.text, rows.dialect.mark, &numbers)
        end = ends[at]
        start = end - numbers.sizes[at % MAX_SHORT]
        if unlikely(start != expected) and not (start == expected + 1 and text[expected] == c' '):
            break  # also if the number is not short: `start` then lies after a digit
        store_short(&numbers, at % MAX_SHORT, &target[at])
        column, expected = column + 1, end + 1
        if column < width:
            if unlikely(not separates[text[end]]):
                break
        elif likely(text[end] == c'\n' or text[end] == c'\r'):
            if Target is Number:
                rows.offsets[row] = rows.reader.text_offset + (text + line - rows.reader.text)
            expected += text[end] == c'\r' and expected < left and text[expected] == c'\n'
            line, column, row = expected, 0, row + 1
        else:
            break
    start_lines(&rows.cursor, text + line, left - line, False)
    if row < limit and line <= size // 8:
        rows._slow_until = text + min(left, <size_t>STRETCH_BYTES)
    return row


cdef inline Py_ssize_t read_rows(RowReader rows, Target* target, size_t limit) except -1:
    cdef size_t count = 0
    while count < limit:
        if rows._reads_all and rows._has_lines and rows.cursor.following > rows._slow_until:
            count = read_short_rows(rows, target, count, limit)
            if count == limit or rows.cursor.following > rows._slow_until:
                continue
        if not (likely(rows._has_lines and next_line(&rows.cursor)) or rows.next_row()):
            break
        if Target is Number:
            rows.offsets[count] = rows.row_offset()
        count += read_row(rows, target + count * rows.width)
    rows.records += count
    return count


cdef class RowReader:
    """Iterates a split of a table as (byte offset, numbers), or reads it in bulk."""

    def __init__(self, TextReader reader not None, layout):
        cdef size_t column
        self.reader, self.layout, self.dialect = reader, layout, layout.dialect()
        self.width, self._fields = len(layout.columns), layout.width
        self._start = layout.start if layout.columns else INT64_MAX  # a file of only blank rows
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
        cdef const uint8_t* text = self.reader.text
        cdef int64_t line = self.reader.blocks.line_at(self.row_offset())
        if text != self.reader.blocks.data and text < self.cursor.line < self.cursor.end:
            line += scanner().count_line_ends(text, self.cursor.line - text)  # recoded in bulk
        return line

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
        return read_rows(self, target, rows)

    cdef Py_ssize_t read_numbers(self, Number* target) except -1:
        return read_rows(self, target, MAX_ROWS)

    cdef int reject(self, size_t row, str reason) except -1:
        self.reader.blocks.split.reject(self.reader.blocks.line_at(self.offsets[row]), reason)
        self.records -= 1
        return 0

    cdef bint next_text(self) except -1:
        cdef TextBlocks blocks = self.reader.blocks
        cdef int64_t first, body
        while self.reader.next_text():
            # Title and header are skipped by their lines, as recoding changes their bytes.
            first, body = self.reader.text_offset - blocks.offset, self._start - blocks.offset
            first = max(first, 0)
            if body < <int64_t>blocks.size:
                start_lines(&self.cursor, self.reader.text, self.reader.text_size, False)
                for _ in range(blocks.count_ends(blocks.data + first, max(body - first, 0))):
                    next_line(&self.cursor)
                self._slow_until = self.reader.text
                if blocks._done and self.reader._cursor.following >= self.reader._cursor.end:
                    note_total_row(blocks)
                return True
        return False

    cdef bint next_row(self) except -1:
        while not next_line(&self.cursor):
            if not self.next_text():
                return False
        return True

    cdef int64_t row_offset(self) noexcept:
        cdef int64_t offset = self.reader.text_offset
        if self.reader.text == self.reader.blocks.data:
            offset += self.cursor.line - self.reader.text
        return 0 if offset == <int64_t>self.reader.blocks.bom_size else offset

    cdef bint cut_row(self) except -1:
        if self.cursor.size and self.cursor.line[0] == self._comment:
            return False
        cdef size_t count = self.dialect.cut(self.cursor.line, self.cursor.size), filled = count
        if not count:
            return self.refuse("a quote is not closed on its line; "
                               "only CsvInputFormat reads fields with line breaks")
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
        reason = self.dialect.complain(field_text(field))
        if column in self.layout.unfit:
            reason += ("; pick the columns with --columns (columns=)" if self._fields
                       else "; pick the columns with --key and --value (key=, value=)")
        return self.refuse(f"field {column + 1}: {reason}")

    cdef bint refuse(self, str reason) except -1:
        self.reader.blocks.split.reject(self.current_line(), reason)
        return False
