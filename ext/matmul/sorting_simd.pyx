# distutils: extra_compile_args = -funswitch-loops
"""Adds up rows by putting their products in order. Built for each CPU level, to count bits."""

cimport cython
from libc.stdint cimport SIZE_MAX, int64_t, uint32_t, uint64_t

from fastmr._ext.base.bits cimport add_overflows, count_ones, trailing_zeros
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.accumulator cimport Accumulator, Term, add_product
from fastmr._ext.matmul.cells cimport PILE_BYTES_PER_CELL, Cell, CellSink, Pile, refuse_overflow
from fastmr._ext.matmul.records cimport CellEncoder


# A set of places in a row, as a bit for each. The summary has a bit for each word of those that
# is in use, so the few cells of a wide row are found in order with no sort and no long scan.
cdef struct Marks:
    uint64_t* words
    uint64_t* summary


cdef inline size_t words_for(size_t width) noexcept nogil:
    return (width + 63) >> 6


cdef inline void mark(Marks marks, uint64_t place) noexcept nogil:
    marks.words[place >> 6] |= 1ULL << (place & 63)
    marks.summary[place >> 12] |= 1ULL << (place >> 6 & 63)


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
        cdef uint64_t words
        for top in range(self.summary_words):
            words, self.marks.summary[top] = self.marks.summary[top], 0
            while words:
                word = 64 * top + trailing_zeros(words)
                words &= words - 1
                self.ranks[word] = count
                count += count_ones(self.marks.words[word])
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
            cell = cells + self.ranks[place >> 6] + count_ones(before)
            cell.column = products[index].column
            if is_float:
                cell.value.real += products[index].value.real
            elif add_overflows(cell.value.whole, products[index].value.whole, &cell.value.whole):
                return True
        return False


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
        cdef bint is_float = self.is_float
        cdef size_t index
        for index in range(term.count):
            cells[index].column, cells[index].value.whole = term.cells[index].column, 0
            if add_product(&cells[index].value, term.factor, term.cells[index].value, is_float):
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
