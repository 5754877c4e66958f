"""Rows of a name and a number, as records."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr

from fastmr._ext.base.bits cimport likely
from fastmr._ext.serial.values cimport MAX_NUMBER_BYTES, put_float, put_int
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record
from fastmr._ext.table.fields cimport Field, field_text
from fastmr._ext.table.rows cimport RowReader
from fastmr._ext.table.short cimport MAX_SHORT, ShortNumbers, short_kernels
from fastmr._ext.task.context cimport Context
from fastmr._ext.text.lines cimport TextReader
from fastmr._ext.text.parsing cimport HUGE, REAL, Number, scan_number
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef enum:
    STRETCH_BYTES = 16 << 10
    VALUES_PADDING = 32

# A name that starts or ends with one of these needs trimming.
cdef uint8_t[256] NEEDS_CARE
NEEDS_CARE[c' '] = NEEDS_CARE[c'\t'] = NEEDS_CARE[c'"'] = True


cdef inline bint is_plain_name(const uint8_t* name, const uint8_t* end) noexcept nogil:
    return end > name and not NEEDS_CARE[name[0]] | NEEDS_CARE[(end - 1)[0]]


@cython.final
cdef class NamedReader(RowReader):
    """Iterates a split as (name, number)."""

    cdef size_t name_column, number_column, padding
    cdef bint cuts_at_last
    cdef uint8_t separator
    # The current row, borrowed from the text.
    cdef Field name, value
    cdef Number number

    def __init__(self, TextReader reader not None, layout):
        RowReader.__init__(self, reader, layout)
        self.name_column, self.number_column = layout.columns or (0, 0)
        self.cuts_at_last, self.padding = not layout.width, layout.padding
        self.separator = ord(layout.separator)

    def __next__(self):
        while self.next_row():
            if self.read_carefully():
                return field_text(&self.name), self.dialect.read_object(&self.value)
        raise StopIteration

    def pump(self, Context context not None):
        """Write every row to the context, and return how many there were."""
        while self.next_text():
            self.pump_text(context)
        return self.records

    cdef int pump_text(self, Context context) except -1:
        """The LF of a CRLF ends an empty line here, which is skipped like any other."""
        cdef uint32_t[STRETCH_BYTES + POSITIONS_SLACK] ends
        cdef const uint8_t* stretch = self.cursor.following
        cdef size_t size, found, done
        while stretch < self.cursor.end:
            size = min(self.cursor.end - stretch, <Py_ssize_t>STRETCH_BYTES)
            found, done = scanner().find(stretch, size, c'\n', c'\r', ends), 0
            if stretch + size == self.cursor.end:
                ends[found] = size
                found += 1
            while done < found:
                done += self.pump_lines(context, stretch, &ends[done],
                                        min(found - done, <size_t>MAX_SHORT))
            stretch += size
        return 0

    cdef Py_ssize_t pump_lines(self, Context context, const uint8_t* stretch, const uint32_t* ends,
                               size_t lines) except -1:
        """Returns how many of the lines it got through."""
        cdef Record[BATCH_RECORDS] records
        cdef uint8_t[BATCH_RECORDS * MAX_NUMBER_BYTES + VALUES_PADDING] values
        cdef ShortNumbers numbers
        cdef Record* record = records
        cdef uint8_t* value = values
        cdef const uint8_t* line = self.cursor.following
        cdef const uint8_t* end
        cdef const uint8_t* gap
        cdef size_t at = 0
        cdef int separator = self.separator if self.cuts_at_last else -1
        cdef bint is_odd = False
        short_kernels().parse(stretch, ends, lines, self.reader.text, self.dialect.mark, &numbers)
        while at < lines:
            end = stretch + ends[at]
            gap = end - numbers.sizes[at] - 1
            if likely(numbers.sizes[at] and is_plain_name(line, gap) and gap[0] == separator):
                record[0] = Record(line, value, gap - line, 0, (
                    put_float(value, numbers.reals[at]) if numbers.has_mark[at]
                    else put_int(value, numbers.wholes[at])
                ) - value)
                record, value = record + 1, value + MAX_NUMBER_BYTES
            elif line < end and self.read_line(line, end):
                if self.is_odd():
                    is_odd, lines = True, at + 1
                else:
                    record[0] = self.as_record(value)
                    record, value = record + 1, value + MAX_NUMBER_BYTES
            line, at = end + 1, at + 1
        self.cursor.following = line
        self.records += record - &records[0] + is_odd
        context.put(records, record - &records[0])
        if is_odd:
            context.emit(field_text(&self.name), self.dialect.read_object(&self.value))
        return lines

    cdef bint read_line(self, const uint8_t* line, const uint8_t* end) except -1:
        cdef const uint8_t* gap = end - 1
        if self.cuts_at_last:
            while gap > line and gap[0] != self.separator:
                gap -= 1
            if is_plain_name(line, gap) and scan_number(gap + 1, end, self.dialect.mark,
                                                        &self.number) == end:
                self.name = Field(line, gap - line, False)
                self.value = Field(gap + 1, end - gap - 1, False)
                return True
        self.cursor.line, self.cursor.size = line, end - line
        return self.read_carefully()

    cdef bint read_carefully(self) except -1:
        if not (self.cut_at_last() if self.cuts_at_last else self.cut_row()):
            return False
        self.name = self.dialect.fields[self.name_column]
        self.value = self.dialect.fields[self.number_column]
        if not self.name.size:
            return self.refuse("the name is missing")
        return self.read_field(&self.value, self.number_column, &self.number)

    cdef bint cut_at_last(self) except -1:
        cdef size_t at
        for at in range(self.cursor.size):
            if not (NEEDS_CARE[self.cursor.line[at]] or self.cursor.line[at] == self.separator):
                if self.dialect.cut_last(self.cursor.line, self.cursor.size, self.padding) == 2:
                    return True
                return self.refuse(f"expected a name and a number with {chr(self.separator)!r} "
                                   "between them, found one field")
        return False

    cdef inline bint is_odd(self) noexcept:
        """Whether the record cannot be made of the row's own bytes."""
        return self.number.kind == HUGE or (
            self.name.is_quoted and memchr(self.name.text, c'"', self.name.size) != NULL
        )

    cdef inline Record as_record(self, uint8_t* value) noexcept:
        cdef uint8_t* end = (put_float(value, self.number.real) if self.number.kind == REAL
                             else put_int(value, self.number.whole))
        return Record(self.name.text, value, self.name.size, 0, end - value)
