# distutils: extra_compile_args = -O3
"""The ways to add up the terms of rows: in place, or by putting their products in order."""

cimport cython
from libc.stdint cimport INT64_MAX, SIZE_MAX, uint32_t, uint64_t

from fastmr._ext.base.bits cimport (
    add_overflows, count_ones, multiply_overflows, trailing_zeros, unlikely
)
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.cells cimport BATCH_CELLS, PILE_BYTES_PER_CELL, Pile, refuse_overflow
from fastmr._ext.matmul.marks cimport Marks, mark, mark_range, words_for
from fastmr._ext.matmul.records cimport CellEncoder


cdef class Accumulator:
    """The base, which drops what it gets."""

    cdef int64_t admit(self, int64_t row) noexcept nogil:
        return row

    cdef int add(self, const Term* terms, size_t count) except -1 nogil:
        return 0

    cdef int drain(self) except -1 nogil:
        return 0


cdef struct Line:  # one row of a DenseAccumulator
    Value* sums
    Marks marks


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
            if self.is_float:  # a constant, so that each kind gets loops of its own
                add_term(line, terms[index], self.first_column, True)
            elif add_term(line, terms[index], self.first_column, False):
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


@cython.final
cdef class Ranker:
    """Orders a row's products without sorting: a cell's rank is the number of marks before it.

    It touches little memory, so it beats a DenseAccumulator on a thin row of a wide matrix.
    """

    cdef Arena arena
    cdef Marks marks
    cdef uint32_t* ranks  # of the first mark in each word
    cdef size_t summary_words
    cdef int64_t first_column
    cdef Pile ranked

    def __cinit__(self, int64_t first_column, size_t width, bint is_float):
        cdef size_t words = words_for(width)
        self.first_column, self.summary_words = first_column, words_for(words)
        self.arena, self.ranked = Arena(12 * words + 8 * self.summary_words), Pile(is_float)
        self.marks = Marks(<uint64_t*>self.arena.data, <uint64_t*>self.arena.data + words)
        self.ranks = <uint32_t*>(self.marks.summary + self.summary_words)

    cdef int drain(self, int64_t row, Pile pile, CellSink out) except -1 nogil:
        cdef const Cell* products = pile.cells
        cdef Cell* cells = self.ranked.extend(pile.count)
        cdef size_t index, total = pile.count
        cdef int64_t first_column = self.first_column
        cdef Marks marks = self.marks
        for index in range(total):
            mark(marks, products[index].column - first_column)
            cells[index].value.whole = 0
        cdef size_t count = self.rank_words()
        if self.add_up(products, total, cells, pile.is_float):
            refuse_overflow(row)
        for index in range(count):
            marks.words[<uint64_t>(cells[index].column - first_column) >> 6] = 0
        pile.count = self.ranked.count = 0
        return out.write(row, cells, count)

    cdef inline size_t rank_words(self) noexcept nogil:
        """Fill `ranks`, clear the summary, and count the marks."""
        cdef size_t top, word, count = 0
        cdef uint64_t words, places
        for top in range(self.summary_words):
            words, self.marks.summary[top] = self.marks.summary[top], 0
            while words:
                word = 64 * top + trailing_zeros(words)
                words &= words - 1
                self.ranks[word], places = count, self.marks.words[word]
                count += 1 + count_few(places & places - 1)
        return count

    cdef inline bint add_up(self, const Cell* products, size_t count, Cell* cells,
                            bint is_float) noexcept nogil:
        """True on overflow."""
        cdef size_t index
        cdef uint64_t place, before
        cdef Cell* cell
        for index in range(count):
            place = products[index].column - self.first_column
            before = self.marks.words[place >> 6] & (1ULL << (place & 63)) - 1
            cell = cells + self.ranks[place >> 6] + count_few(before)
            cell.column = products[index].column
            if is_float:
                cell.value.real += products[index].value.real
            elif add_overflows(cell.value.whole, products[index].value.whole, &cell.value.whole):
                return True
        return False


cdef inline size_t count_few(uint64_t bits) noexcept nogil:
    """Most words have no bit or one, and not every CPU level has an instruction to count more."""
    return count_ones(bits) if unlikely(bits & bits - 1) else <size_t>(bits != 0)


@cython.final
cdef class SortingAccumulator(Accumulator):
    """Lists the products, and sorts them: one row's in `memory`, and any more in `shuffle`.

    That has `segment_bits`, a `sink` for records, and `drain(out)`, which adds them up. A
    `ranker` takes the place of the sort for a row with a product for every few summary words.
    """

    cdef Ranker ranker
    cdef Pile pile
    cdef size_t limit
    cdef int64_t row  # of the pile
    cdef object shuffle
    cdef CellEncoder encoder
    cdef bint is_shuffling

    def __cinit__(self, CellSink out not None, size_t memory, shuffle, Ranker ranker=None):
        self.ranker = ranker
        self.out, self.is_float, self.pile = out, out.is_float, Pile(out.is_float)
        self.room, self.shuffle = SIZE_MAX, shuffle
        self.limit = min(memory // PILE_BYTES_PER_CELL, <size_t>1 << 30)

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
            if self.ranker is None or self.pile.count <= self.ranker.summary_words // 8:
                return self.pile.drain(self.row, self.out)
            return self.ranker.drain(self.row, self.pile, self.out)
        self.shed()
        self.is_shuffling = False
        with gil:
            self.encoder.flush()
            self.shuffle.drain(self.out)
        return 0
