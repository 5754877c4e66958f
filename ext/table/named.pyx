"""Rows of a name and a number, as records."""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr

from fastmr._ext.base.bits cimport leading_zeros, likely, load64, unlikely
from fastmr._ext.serial.values cimport MAX_NUMBER_BYTES, put_float, put_int
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record
from fastmr._ext.table.fields cimport Field, field_text
from fastmr._ext.table.rows cimport RowReader
from fastmr._ext.task.context cimport Context
from fastmr._ext.text.lines cimport TextReader, next_line
from fastmr._ext.text.parsing cimport HUGE, REAL, Number, scan_number


cdef enum:
    VALUES_PADDING = 32

# A name that starts or ends with one of these needs trimming.
cdef uint8_t[256] NEEDS_CARE
NEEDS_CARE[c' '] = NEEDS_CARE[c'\t'] = NEEDS_CARE[c'"'] = True


cdef inline const uint8_t* find_last(const uint8_t* line, const uint8_t* end, uint8_t byte,
                                     const uint8_t* lowest) noexcept nogil:
    """The last such byte before `end`; not above `line` if there is none. Reads from `lowest`."""
    cdef uint64_t others, found, low_bits = 0x7F7F7F7F7F7F7F7FULL
    while likely(end - lowest >= 8) and end > line:
        others = load64(end - 8) ^ byte * 0x0101010101010101ULL
        found = ~((others & low_bits) + low_bits | others | low_bits)
        if likely(found):
            return end - 1 - (leading_zeros(found) >> 3)
        end -= 8
    return line


@cython.final
cdef class NamedReader(RowReader):
    """Iterates a split as (name, number)."""

    cdef size_t name_column, number_column
    cdef bint cuts_at_last
    cdef uint8_t separator
    cdef size_t padding
    # The current row. Its name is borrowed from the text.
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
            while self.pump_batch(context):
                pass
        return self.records

    cdef bint pump_batch(self, Context context) except -1:
        """False once the current text is used up."""
        cdef Record[BATCH_RECORDS] records
        cdef uint8_t[BATCH_RECORDS * MAX_NUMBER_BYTES + VALUES_PADDING] values
        cdef uint8_t* value = values
        cdef uint8_t* end
        cdef size_t count = 0
        cdef bint is_odd = False
        while count < BATCH_RECORDS and next_line(&self.cursor):
            if unlikely(not self.read_plainly()):
                if not self.read_carefully():
                    continue
                if is_odd := self.is_odd():
                    break
            end = (put_float(value, self.number.real) if self.number.kind == REAL
                   else put_int(value, self.number.whole))
            records[count] = Record(self.name.text, value, self.name.size, 0, end - value)
            value += MAX_NUMBER_BYTES
            count += 1
        context.put(records, count)
        if is_odd:
            context.emit(field_text(&self.name), self.dialect.read_object(&self.value))
        self.records += count + is_odd
        return is_odd or count == BATCH_RECORDS

    cdef inline bint read_plainly(self) noexcept:
        cdef const uint8_t* line = self.cursor.line
        cdef const uint8_t* end = line + self.cursor.size
        cdef const uint8_t* separator = find_last(line, end, self.separator, self.reader.text)
        if unlikely(not self.cuts_at_last or separator <= line
                    or NEEDS_CARE[line[0]] | NEEDS_CARE[(separator - 1)[0]]):
            return False
        self.name.text, self.name.size = line, separator - line
        return (scan_number(separator + 1, end, self.dialect.mark, &self.number) == end
                and self.number.kind != HUGE)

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

    cdef inline bint is_odd(self) except -1:
        """Whether the record cannot be made of the row's own bytes."""
        return self.number.kind == HUGE or (
            self.name.is_quoted and memchr(self.name.text, c'"', self.name.size) != NULL
        )
