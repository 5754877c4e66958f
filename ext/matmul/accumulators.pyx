"""Two ways to add up the terms of rows: in place, or by sorting."""

cimport cython
from libc.stdint cimport SIZE_MAX, uint64_t

from fastmr._ext.base.bits cimport add_overflows, multiply_overflows, trailing_zeros, unlikely
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.cells cimport BATCH_CELLS, PILE_BYTES_PER_CELL, Pile, refuse_overflow
from fastmr._ext.matmul.records cimport CellEncoder


cdef class Accumulator:
    """The base, which drops what it gets."""

    cdef int64_t admit(self, int64_t row) noexcept nogil:
        return row

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        return 0

    cdef int drain(self) except -1 nogil:
        return 0


# One row of a DenseAccumulator. Each level has a bit for each entry in use of the level before,
# so the few cells of a wide row are found in order with neither a sort nor a long scan.
cdef struct Line:
    Value* sums
    uint64_t* marks
    uint64_t* summary


cdef inline void mark(Line line, uint64_t place) noexcept nogil:
    line.marks[place >> 6] |= 1ULL << (place & 63)
    line.summary[place >> 12] |= 1ULL << (place >> 6 & 63)


cdef inline void mark_range(Line line, uint64_t first, uint64_t last) noexcept nogil:
    cdef uint64_t word, bits = ~0ULL << (first & 63)
    for word in range(first >> 6, (last >> 6) + 1):
        line.marks[word] |= bits & ~0ULL >> 63 - min(last - 64 * word, <uint64_t>63)
        line.summary[word >> 6] |= 1ULL << (word & 63)
        bits = ~0ULL


cdef inline bint add_product(Value* total, Value left, Value right, bint is_float) noexcept nogil:
    """True on overflow."""
    cdef int64_t product
    if is_float:
        total.real += left.real * right.real
        return False
    return (multiply_overflows(left.whole, right.whole, &product)
            or add_overflows(total.whole, product, &total.whole))


cdef inline bint add_term(Line line, Term term, int64_t first_column,
                          bint is_float) noexcept nogil:
    """True on overflow."""
    cdef uint64_t place = term.cells[0].column - first_column
    cdef uint64_t last = term.cells[term.count - 1].column - first_column
    cdef size_t index
    if term.count > 3 and last - place + 1 == term.count:
        mark_range(line, place, last)
        for index in range(term.count):
            if add_product(&line.sums[place + index], term.factor, term.cells[index].value,
                           is_float):
                return True
        return False
    for index in range(term.count):
        place = term.cells[index].column - first_column
        mark(line, place)
        if add_product(&line.sums[place], term.factor, term.cells[index].value, is_float):
            return True
    return False


@cython.final
cdef class DenseAccumulator(Accumulator):
    """Has a place for each of `width` columns, in as many rows as fit `memory`, or else one."""

    cdef Arena arena
    cdef int64_t* rows
    cdef Value* lines
    cdef size_t admitted, width, mark_words, summary_words, line_words
    cdef int64_t first_column

    def __cinit__(self, CellSink out not None, int64_t first_column, size_t width, size_t memory):
        self.out, self.is_float = out, out.is_float
        self.first_column, self.width = first_column, width
        self.mark_words, self.summary_words = (width + 63) >> 6, (width + 4095) >> 12
        self.line_words = width + self.mark_words + self.summary_words
        self.room = max(memory // (8 * (self.line_words + 1)), <size_t>1)
        self.arena = Arena(self.room * 8 * (self.line_words + 1))
        self.rows = <int64_t*>self.arena.data
        self.lines = <Value*>(self.rows + self.room)

    cdef inline Line line(self, size_t label) noexcept nogil:
        cdef Value* sums = self.lines + label * self.line_words
        cdef uint64_t* marks = <uint64_t*>(sums + self.width)
        return Line(sums, marks, marks + self.mark_words)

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
            if self.is_float:  # a constant, so that each kind gets loops of its own
                add_term(line, terms[index], self.first_column, True)
            elif add_term(line, terms[index], self.first_column, False):
                refuse_overflow(self.rows[terms[index].label])
        return 0

    cdef int drain(self) except -1 nogil:
        cdef size_t label
        for label in range(self.admitted):
            self.drain_line(self.rows[label], self.line(label))
        self.room += self.admitted
        self.admitted = 0
        return 0

    cdef int drain_line(self, int64_t row, Line line) except -1 nogil:
        cdef Cell[BATCH_CELLS + 64] cells
        cdef size_t top, word, place, count = 0
        cdef uint64_t words, places
        for top in range(self.summary_words):
            words, line.summary[top] = line.summary[top], 0
            while words:
                word = 64 * top + trailing_zeros(words)
                words &= words - 1
                places, line.marks[word] = line.marks[word], 0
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


@cython.final
cdef class SortingAccumulator(Accumulator):
    """Lists the products, and sorts them: one row's in `memory`, and any more in `shuffle`.

    That has `segment_bits`, a `sink` for records, and `drain(out)`, which adds them up.
    """

    cdef Pile pile
    cdef size_t limit
    cdef int64_t row  # of the pile
    cdef object shuffle
    cdef CellEncoder encoder
    cdef bint is_shuffling

    def __cinit__(self, CellSink out not None, size_t memory, shuffle):
        self.out, self.is_float, self.pile = out, out.is_float, Pile(out.is_float)
        self.room, self.limit, self.shuffle = SIZE_MAX, memory // PILE_BYTES_PER_CELL, shuffle

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        cdef size_t index
        for index in range(count):
            if terms[index].label != self.row or self.pile.count + terms[index].count > self.limit:
                self.shed()
                self.row = terms[index].label
            self.list_products(terms[index])
        return 0

    cdef inline int list_products(self, Term term) except -1 nogil:
        cdef Cell* cells = self.pile.extend(term.count)
        cdef size_t index
        for index in range(term.count):
            cells[index].column, cells[index].value.whole = term.cells[index].column, 0
            if add_product(&cells[index].value, term.factor, term.cells[index].value,
                           self.is_float):
                refuse_overflow(self.row)
        return 0

    cdef int shed(self) except -1 nogil:
        """Move the pile to the shuffle."""
        if self.pile.count and not self.is_shuffling:
            with gil:
                self.encoder = CellEncoder(self.shuffle.sink, self.shuffle.segment_bits)
            self.is_shuffling = True
        cdef size_t index
        for index in range(self.pile.count):
            self.encoder.add(self.row, self.pile.cells[index].column, self.pile.cells[index].value,
                             self.is_float)
        self.pile.count = 0
        return 0

    cdef int drain(self) except -1 nogil:
        if not self.is_shuffling:
            return self.pile.drain(self.row, self.out)
        self.shed()
        self.is_shuffling = False
        with gil:
            self.encoder.flush()
            self.shuffle.drain(self.out)
        return 0
