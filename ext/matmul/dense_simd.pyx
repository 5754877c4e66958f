# distutils: extra_compile_args = -funswitch-loops
"""Adds up rows in place. It is built for each CPU level for the bit instructions."""

cimport cython
from libc.stdint cimport INT64_MAX, int64_t, uint64_t

from fastmr._ext.base.bits cimport trailing_zeros, unlikely
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.accumulator cimport Accumulator, Term, add_product
from fastmr._ext.matmul.cells cimport BATCH_CELLS, Cell, CellSink, Value, refuse_overflow
from fastmr._ext.matmul.marks cimport Marks, mark, mark_range, words_for


cdef struct Line:  # one row of a DenseAccumulator
    Value* sums
    Marks marks


cdef inline bint add_term(Line line, Term term, int64_t first_column,
                          bint is_float) noexcept nogil:
    """True on overflow."""
    cdef uint64_t place = term.cells[0].column - first_column
    cdef uint64_t last = term.cells[term.count - 1].column - first_column
    cdef size_t index
    if term.count > 3 and last - place + 1 == term.count:
        mark_range(line.marks, place, last)
        for index in range(term.count):
            if add_product(&line.sums[place + index], term.factor, term.cells[index].value,
                           is_float):
                return True
        return False
    for index in range(term.count):
        place = term.cells[index].column - first_column
        mark(line.marks, place)
        if add_product(&line.sums[place], term.factor, term.cells[index].value, is_float):
            return True
    return False


@cython.final
cdef class DenseAccumulator(Accumulator):
    """Has a place for each of `width` columns, in as many rows as fit `memory`, or else one."""

    cdef Arena arena
    cdef int64_t* rows
    cdef Value* lines
    cdef size_t admitted, width, mark_words, line_words
    cdef int64_t first_column
    cdef int64_t lowest, highest  # of the columns in use

    def __cinit__(self, CellSink out not None, int64_t first_column, size_t width, size_t memory):
        self.out, self.is_float = out, out.is_float
        self.first_column, self.width, self.lowest = first_column, width, INT64_MAX
        self.mark_words = words_for(width)
        self.line_words = width + self.mark_words + words_for(self.mark_words)
        self.room = max(memory // (8 * (self.line_words + 1)), <size_t>1)
        self.arena = Arena(self.room * 8 * (self.line_words + 1))
        self.rows = <int64_t*>self.arena.data
        self.lines = <Value*>(self.rows + self.room)

    cdef inline Line line(self, size_t label) noexcept nogil:
        cdef Value* sums = self.lines + label * self.line_words
        cdef uint64_t* marks = <uint64_t*>(sums + self.width)
        return Line(sums, Marks(marks, marks + self.mark_words))

    cdef int64_t admit(self, int64_t row) noexcept nogil:
        self.rows[self.admitted] = row
        self.admitted += 1
        self.room -= 1
        return self.admitted - 1

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        cdef size_t index
        cdef Line line
        for index in range(count):
            line = self.line(terms[index].label)
            self.lowest = min(self.lowest, terms[index].cells[0].column)
            self.highest = max(self.highest, terms[index].cells[terms[index].count - 1].column)
            if add_term(line, terms[index], self.first_column, self.is_float):
                refuse_overflow(self.rows[terms[index].label])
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
        cdef size_t top, word, place, count = 0
        cdef uint64_t words, places
        for top in range(<size_t>(self.lowest - self.first_column) >> 12,
                         (<size_t>(self.highest - self.first_column) >> 12) + 1):
            words, line.marks.summary[top] = line.marks.summary[top], 0
            while words:
                word = 64 * top + trailing_zeros(words)
                words &= words - 1
                places, line.marks.words[word] = line.marks.words[word], 0
                while places:
                    place = 64 * word + trailing_zeros(places)
                    places &= places - 1
                    cells[count].column = self.first_column + place
                    cells[count].value = line.sums[place]
                    line.sums[place].whole = 0
                    count += 1
                if unlikely(count >= BATCH_CELLS):
                    self.out.write(row, cells, count)
                    count = 0
        return self.out.write(row, cells, count) if count else 0
