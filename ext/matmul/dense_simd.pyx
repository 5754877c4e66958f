# distutils: extra_compile_args = -funswitch-loops
"""Adds up rows in place."""

cimport cython
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from fastmr._ext.base.bits cimport trailing_zeros, unlikely
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.accumulator cimport Accumulator, Term, add_product
from fastmr._ext.matmul.cells cimport BATCH_CELLS, Cell, CellSink, Value, refuse_overflow
from fastmr._ext.text.bytevec cimport LANES, lane_bits, load


cdef enum:
    SET = 0xFF


# One row. Flags are bytes, as setting bits in one word would make each product wait for the last.
cdef struct Line:
    Value* sums
    uint8_t* flags  # for each place in use
    uint8_t* summary  # for each 64 places with one in use


cdef inline uint64_t take_flags(uint8_t* flags) noexcept nogil:
    """Clear 64 flags, and return them as bits."""
    cdef uint64_t bits = 0
    cdef int vector
    for vector in range(64 // LANES):
        bits |= lane_bits(load(flags + vector * LANES)) << vector * LANES
    memset(flags, 0, 64)
    return bits


cdef inline bint add_term(Line line, Term term, int64_t first_column,
                          bint is_float) noexcept nogil:
    """True on overflow."""
    cdef uint64_t place = term.cells[0].column - first_column
    cdef uint64_t last = term.cells[term.count - 1].column - first_column
    cdef size_t index
    if term.count > 7 and last - place + 1 == term.count:  # no gaps
        memset(line.flags + place, SET, term.count)
        memset(line.summary + place // 64, SET, last // 64 - place // 64 + 1)
        for index in range(term.count):
            if add_product(&line.sums[place + index], term.factor, term.cells[index].value,
                           is_float):
                return True
        return False
    for index in range(term.count):
        place = term.cells[index].column - first_column
        line.flags[place] = line.summary[place // 64] = SET
        if add_product(&line.sums[place], term.factor, term.cells[index].value, is_float):
            return True
    return False


@cython.final
cdef class DenseAccumulator(Accumulator):
    """Has a place for each of `width` columns, in as many rows as fit `memory`, or else one."""

    cdef Arena arena
    cdef int64_t* rows
    cdef size_t admitted, places, line_size
    cdef int64_t first_column
    cdef int64_t lowest, highest  # of the columns in use

    def __cinit__(self, CellSink out not None, int64_t first_column, size_t width, size_t memory):
        self.out, self.is_float = out, out.is_float
        self.first_column, self.lowest = first_column, INT64_MAX
        self.places = (width + 63) // 64 * 64
        self.line_size = self.places * (sizeof(Value) + 1) + (width + 4095) // 4096 * 64
        self.room = max(memory // (self.line_size + sizeof(int64_t)), <size_t>1)
        self.arena = Arena(self.room * (self.line_size + sizeof(int64_t)))
        self.rows = <int64_t*>(self.arena.data + self.room * self.line_size)

    cdef inline Line line(self, size_t label) noexcept nogil:
        cdef Value* sums = <Value*>(self.arena.data + label * self.line_size)
        cdef uint8_t* flags = <uint8_t*>(sums + self.places)
        return Line(sums, flags, flags + self.places)

    cdef int64_t admit(self, int64_t row) noexcept nogil:
        self.rows[self.admitted] = row
        self.admitted += 1
        self.room -= 1
        return self.admitted - 1

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        cdef size_t index
        cdef Term term
        for index in range(count):
            term = terms[index]
            self.lowest = min(self.lowest, term.cells[0].column)
            self.highest = max(self.highest, term.cells[term.count - 1].column)
            if add_term(self.line(term.label), term, self.first_column, self.is_float):
                refuse_overflow(self.rows[term.label])
        return 0

    cdef int drain(self) except -1 nogil:
        cdef size_t label
        for label in range(self.admitted if self.lowest <= self.highest else 0):
            self.drain_line(self.rows[label], self.line(label))
        self.room += self.admitted
        self.admitted, self.lowest, self.highest = 0, INT64_MAX, 0
        return 0

    cdef int drain_line(self, int64_t row, Line line) except -1 nogil:
        cdef Cell[BATCH_CELLS + 64] cells
        cdef size_t top, start, place, count = 0
        cdef uint64_t stretches, places
        for top in range(<size_t>(self.lowest - self.first_column) // 4096,
                         <size_t>(self.highest - self.first_column) // 4096 + 1):
            stretches = take_flags(line.summary + 64 * top)
            while stretches:
                start = 64 * (64 * top + trailing_zeros(stretches))
                stretches &= stretches - 1
                places = take_flags(line.flags + start)
                while places:
                    place = start + trailing_zeros(places)
                    places &= places - 1
                    cells[count].column = self.first_column + place
                    cells[count].value = line.sums[place]
                    line.sums[place].whole = 0
                    count += 1
                if unlikely(count >= BATCH_CELLS):
                    self.out.write(row, cells, count)
                    count = 0
        return self.out.write(row, cells, count) if count else 0
