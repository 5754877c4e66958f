"""Reads the cells of a matrix file."""

cimport cython
from libc.math cimport floor
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.matmul.cells cimport Value
from fastmr._ext.matmul.records cimport CellEncoder
from fastmr._ext.table.rows cimport MAX_ROWS, RowReader
from fastmr._ext.task.context cimport Context
from fastmr._ext.task.mappers cimport CompiledMapper
from fastmr._ext.text.parsing cimport HUGE, REAL, WHOLE, Number

# Counters that the job reads and removes. The last is followed by a file's name.
FLOATS, HUGE_INTEGERS, ENTRIES = "matmul floats", "matmul huge integers", "matmul entries of "


cdef inline int64_t as_index(const Number* number) noexcept nogil:
    """Negative if it is none. Some programs write every number as a float."""
    if likely(number.kind == WHOLE):
        return number.whole
    if 0 <= number.real < 2.0 ** 53 and number.real == floor(number.real):
        return <int64_t>number.real
    return -1


@cython.final
cdef class CellMapper(CompiledMapper):
    """Writes each cell once. `layout.extra` is a Matrix Market header, or None."""

    cdef int segment_bits
    cdef CellEncoder encoder
    cdef RowReader reader
    cdef int64_t lowest, last_row, last_column
    cdef int mirror  # the sign of a cell's twin across the diagonal, or 0
    cdef bint is_array, integers_only
    cdef int64_t row, column  # in an array, of the next value
    cdef size_t floats, huge_integers

    def __init__(self, int segment_bits):
        self.segment_bits, self.last_row, self.last_column = segment_bits, INT64_MAX, INT64_MAX

    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1:
        cdef Number[3 * MAX_ROWS] numbers
        cdef size_t line, count
        header = split.layout.extra
        if header:
            self.follow(header)
        if self.is_array:
            split.on_reject = None  # a skipped value would move all that follow it
        self.encoder = CellEncoder(context, self.segment_bits)
        self.reader = input_format.rows(split)
        cdef bint is_plain = self.reader.width == 3 and not self.mirror
        while count := self.reader.read_numbers(numbers):
            for line in range(self.map_plain(numbers, count) if is_plain else 0, count):
                self.map_line(line, &numbers[line * self.reader.width])
        self.encoder.flush()
        context.count(FLOATS, self.floats)
        context.count(HUGE_INTEGERS, self.huge_integers)
        if header:
            context.count(ENTRIES + split.name, self.reader.records)
        return self.reader.records

    cdef int follow(self, header) except -1:
        self.lowest, self.last_row, self.last_column = 1, header.rows, header.columns
        self.mirror, self.is_array = header.mirror, header.is_array
        self.integers_only = not header.is_float
        self.row, self.column = 1 + (self.mirror < 0), 1
        return 0

    cdef Py_ssize_t map_plain(self, const Number* numbers, size_t count) except -1:
        """Map lines up to the first that needs a closer look, and return how many."""
        cdef size_t line
        for line in range(count):
            if unlikely(numbers[0].kind != WHOLE or numbers[1].kind != WHOLE
                        or not self.holds(numbers[0].whole, numbers[1].whole)
                        or (self.integers_only and numbers[2].kind == REAL)):
                return line
            self.write(numbers[0].whole, numbers[1].whole, &numbers[2])
            numbers += 3
        return count

    cdef inline bint holds(self, int64_t row, int64_t column) noexcept:
        return self.lowest <= row <= self.last_row and self.lowest <= column <= self.last_column

    cdef int map_line(self, size_t line, const Number* numbers) except -1:
        cdef int64_t row = self.row, column = self.column
        cdef Number value = Number(real=1, whole=1, kind=WHOLE)  # that of a pattern
        if self.is_array:
            value = numbers[0]
            self.step_down()
        else:
            row, column = as_index(&numbers[0]), as_index(&numbers[1])
            if self.reader.width == 3:
                value = numbers[2]
        if unlikely(not self.holds(row, column)):
            return self.reader.reject(line, self.misplaced(row, column))
        if unlikely(self.integers_only and value.kind == REAL):
            return self.reader.reject(line, f"the header declares integers, not {value.real}")
        if unlikely(self.mirror < 0 and row == column and value.real != 0):
            return self.reader.reject(line, "a skew-symmetric matrix has zeros on its diagonal")
        self.write(row, column, &value)
        if self.mirror and row != column:
            value = value if self.mirror > 0 else negated(value)
            self.write(column, row, &value)
        return 0

    cdef inline void step_down(self) noexcept:
        """An array goes column by column, and from the diagonal if it is mirrored."""
        if self.row < self.last_row:
            self.row += 1
        else:
            self.column += 1
            self.row = self.column + (self.mirror < 0) if self.mirror else 1

    cdef inline int write(self, int64_t row, int64_t column, const Number* number) except -1:
        cdef Value value
        if number.kind == WHOLE:
            value.whole = number.whole
        else:
            value.real = number.real
        self.floats += number.kind == REAL
        self.huge_integers += number.kind == HUGE
        return self.encoder.add(row, column, value, number.kind != WHOLE)

    cdef str misplaced(self, int64_t row, int64_t column):
        shape = f"the declared {self.last_row} x {self.last_column}"
        if self.is_array:
            return f"this value is one more than {shape} matrix holds"
        if min(row, column) < 0:
            return f"field {1 if row < 0 else 2}: an index is a whole number from 0 to 2**63 - 1"
        return f"cell ({row}, {column}) is outside {shape} matrix, which counts from 1"


cdef inline Number negated(Number number) noexcept nogil:
    number.real = -number.real
    if number.kind == WHOLE:
        if number.whole == INT64_MIN:
            number.kind = HUGE
        else:
            number.whole = -number.whole
    return number
