"""Rows of a name and a number, as records."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr

from fastmr._ext.base.bits cimport likely
from fastmr._ext.base.memory cimport Buffer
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


# Where each line's name and number lie in a stretch. Both are empty if that takes care to find.
cdef struct Places:
    uint32_t[MAX_SHORT] name_starts, name_ends, number_starts, number_ends


cdef inline bint is_plain_name(const uint8_t* name, const uint8_t* end) noexcept nogil:
    return end > name and not NEEDS_CARE[name[0]] | NEEDS_CARE[(end - 1)[0]]


cdef inline bint is_whole_field(const uint8_t* text, const uint8_t* end) noexcept nogil:
    """True only if no quote is open at its end."""
    if text == end or not NEEDS_CARE[text[0]]:
        return True
    return end - text >= 2 and text[0] == (end - 1)[0] == c'"' and (
        (end - 2)[0] != c'"' or end - text == 2
    )


cdef inline bint all_gaps_separate(const uint8_t* stretch, size_t start, const uint32_t* gaps,
                                   size_t count, size_t end) noexcept nogil:
    cdef size_t at
    for at in range(count):
        if not is_whole_field(stretch + start, stretch + gaps[at]):
            return False
        start = gaps[at] + 1
    return is_whole_field(stretch + start, stretch + end)


cdef inline void strip_quotes(const uint8_t* stretch, uint32_t* start,
                              uint32_t* end) noexcept nogil:
    """Of a whole field, unless it has more of them."""
    cdef const uint8_t* text = stretch + start[0]
    if start[0] < end[0] and text[0] == c'"' and not memchr(text + 1, c'"', end[0] - start[0] - 2):
        start[0] += 1
        end[0] -= 1


@cython.final
cdef class NamedReader(RowReader):
    """Iterates a split as (name, number)."""

    cdef size_t name_column, number_column, padding
    cdef bint cuts_at_last
    cdef uint8_t separator
    cdef bint needs_gaps  # or else, in the current stretch, a name is all before the last separator
    # Of a wider table: the separators in the current stretch, from the first of the next line.
    cdef Buffer gaps
    cdef const uint32_t* gap
    cdef bint has_quotes
    # The current row, borrowed from the text.
    cdef Field name, value
    cdef Number number

    def __init__(self, TextReader reader not None, layout):
        RowReader.__init__(self, reader, layout)
        self.name_column, self.number_column = layout.columns or (0, 0)
        self.cuts_at_last, self.padding = layout.width < 2, layout.padding
        self.separator, self.gaps = ord(layout.separator), Buffer()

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
            self.has_quotes = not self.cuts_at_last and memchr(stretch, c'"', size) != NULL
            self.needs_gaps = not (self.cuts_at_last or self.has_only_pairs(stretch + size))
            if self.needs_gaps:
                self.find_gaps(stretch, size)
            while done < found:
                self.pump_lines(context, stretch, &ends[done], min(found - done, <size_t>MAX_SHORT))
                done += MAX_SHORT
            stretch += size
        return 0

    cdef bint has_only_pairs(self, const uint8_t* end) noexcept:
        """Whether the lines up to `end` are at most a name and a number, as their table's are."""
        cdef const uint8_t* line = self.cursor.following
        if self._fields != 2 or self.name_column or not self.number_column or self.has_quotes:
            return False
        return not (self.dialect.splits_at_blanks or end - line > 2 * STRETCH_BYTES
                    or scanner().repeats_in_line(line, max(end - line, 0), self.separator))

    cdef int find_gaps(self, const uint8_t* stretch, size_t size) except -1:
        """None are listed where runs of blanks could make them count otherwise."""
        cdef size_t index, count = 0, room = size + self._fields + POSITIONS_SLACK
        cdef uint32_t* gaps = <uint32_t*>self.gaps.reserve(sizeof(uint32_t) * room)
        if not self.dialect.splits_at_blanks:
            count = scanner().find(stretch, size, self.separator, self.separator, gaps)
        for index in range(count, count + self._fields):
            gaps[index] = size + 1
        self.gap = gaps
        return 0

    cdef void find_places(self, const uint8_t* stretch, const uint32_t* ends, size_t lines,
                          Places* places) noexcept:
        cdef const uint32_t* gap = self.gap
        cdef Py_ssize_t start = self.cursor.following - stretch
        cdef size_t at, last = self._fields - 1
        cdef size_t name = self.name_column, number = self.number_column
        for at in range(lines):
            while gap[0] < start:
                gap += 1
            if likely(start >= 0 and gap[last - 1] < ends[at] < gap[last]) and (
                not self.has_quotes or all_gaps_separate(stretch, start, gap, last, ends[at])
            ):
                places.name_starts[at] = gap[name - 1] + 1 if name else start
                places.name_ends[at] = gap[name] if name < last else ends[at]
                places.number_starts[at] = gap[number - 1] + 1 if number else start
                places.number_ends[at] = gap[number] if number < last else ends[at]
                gap += last
                if self.has_quotes:
                    strip_quotes(stretch, &places.name_starts[at], &places.name_ends[at])
                    strip_quotes(stretch, &places.number_starts[at], &places.number_ends[at])
            else:
                places.name_starts[at] = places.name_ends[at] = ends[at]
                places.number_starts[at] = places.number_ends[at] = ends[at]
            start = ends[at] + 1
        self.gap = gap

    cdef int pump_lines(self, Context context, const uint8_t* stretch, const uint32_t* ends,
                        size_t lines) except -1:
        cdef Record[BATCH_RECORDS] records
        cdef uint8_t[BATCH_RECORDS * MAX_NUMBER_BYTES + VALUES_PADDING] values
        cdef ShortNumbers numbers
        cdef Places places
        cdef Record* record = records
        cdef uint8_t* value = values
        cdef const uint8_t* line = self.cursor.following
        cdef const uint8_t* end
        cdef const uint8_t* name
        cdef const uint8_t* name_end
        cdef size_t at
        cdef uint8_t separator = self.separator
        cdef bint is_plain, cuts_at_last = not self.needs_gaps
        if not cuts_at_last:
            self.find_places(stretch, ends, lines, &places)
        short_kernels().parse(stretch, ends if cuts_at_last else places.number_ends, lines,
                              self.reader.text, self.dialect.mark, &numbers)
        for at in range(lines):
            end = stretch + ends[at]
            if cuts_at_last:
                name, name_end = line, end - numbers.sizes[at] - 1
                is_plain = is_plain_name(name, name_end) and name_end[0] == separator
            else:
                name, name_end = stretch + places.name_starts[at], stretch + places.name_ends[at]
                is_plain = is_plain_name(name, name_end) and (
                    places.number_starts[at] + numbers.sizes[at] == places.number_ends[at]
                )
            if likely(is_plain and numbers.sizes[at]):
                record[0] = Record(name, value, name_end - name, 0, (
                    put_float(value, numbers.reals[at]) if numbers.has_mark[at]
                    else put_int(value, numbers.wholes[at])
                ) - value)
                record, value = record + 1, value + MAX_NUMBER_BYTES
            elif line < end and self.read_line(line, end):
                if self.is_odd():
                    context.put(records, record - &records[0])  # first, to keep the order
                    context.emit(field_text(&self.name), self.dialect.read_object(&self.value))
                    self.records += record - &records[0] + 1
                    record = records
                else:
                    record[0] = self.as_record(value)
                    record, value = record + 1, value + MAX_NUMBER_BYTES
            line = end + 1
        self.cursor.following = line
        self.records += record - &records[0]
        return context.put(records, record - &records[0])

    cdef bint read_line(self, const uint8_t* line, const uint8_t* end) except -1:
        cdef const uint8_t* gap = end - 1
        if not self.needs_gaps:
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
