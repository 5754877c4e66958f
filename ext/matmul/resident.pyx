"""The join for a right operand that fits in memory: one row of the product after another."""

cimport cython
from libc.stdint cimport INT64_MAX, int64_t, uint64_t

from fastmr._ext.base.bits cimport prefetch
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.accumulator cimport Accumulator, Term
from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport Cell, first_at_least


cdef enum:
    BATCH_TERMS = 256
    LOOK_AHEAD = 20  # cells of the left operand
    FETCHED_CELLS = 24  # of a right row; the CPU notices a longer one by itself
    PLACES_PER_ROW = 4  # a direct index may be this much larger than a sorted one
    CACHED_COLUMNS = 32 << 10  # the sums of so many stay in the cache
    COLUMNS_PER_PRODUCT = 32  # at most, in a wider row that is heavy
    FLOPS_PER_CELL = 16  # writing a cell of the product takes as long as this many products


cdef struct Row:
    const Cell* cells
    size_t count


cdef struct Listing:
    int64_t row
    size_t place


@cython.final
cdef class RowIndex:
    """Finds the rows of some blocks, none of which goes on in the next block.

    Rows that lie close together are found by their number, and scattered ones by a search.
    """

    cdef list blocks
    cdef Arena arena
    cdef Row* rows  # with an empty one at the end
    cdef Listing* listings  # NULL if there is a place for every number
    cdef size_t places
    cdef int64_t first_row

    def __cinit__(self, list blocks not None):
        cdef Block block, first = blocks[0], last = blocks[len(blocks) - 1]
        cdef size_t position, place, listed = 0, count = sum([block.rows for block in blocks])
        self.blocks, self.first_row = blocks, first.heads[0].row
        cdef size_t span = <size_t>(last.heads[last.rows - 1].row - self.first_row) + 1
        cdef bint is_direct = span <= PLACES_PER_ROW * count
        self.places = span if is_direct else count
        self.arena = Arena((self.places + 1) * sizeof(Row) + count * sizeof(Listing))
        self.rows = <Row*>self.arena.data
        self.listings = NULL if is_direct else <Listing*>(self.rows + self.places + 1)
        for block in blocks:
            for position in range(block.rows):
                place = block.heads[position].row - self.first_row if is_direct else listed
                self.rows[place] = Row(block.cells + block.heads[position].start,
                                       block.row_size(position))
                if not is_direct:
                    self.listings[listed] = Listing(block.heads[position].row, place)
                listed += 1

    @staticmethod
    def size_for(rows, span):
        """How many bytes an index takes."""
        return sizeof(Row) * (span if span <= PLACES_PER_ROW * rows else 2 * rows)

    cdef inline const Row* find(self, int64_t row) noexcept nogil:
        if self.listings == NULL:
            return self.rows + min(<size_t>(row - self.first_row), self.places)
        cdef size_t place = first_at_least(self.listings, self.places, row)
        if place < self.places and self.listings[place].row == row:
            return self.rows + place
        return self.rows + self.places

    cdef inline void look_ahead(self, const Cell* cell, const Cell* end) noexcept nogil:
        cdef const Row* row
        cdef size_t line
        if self.listings == NULL and end - cell > 2 * LOOK_AHEAD:
            prefetch(self.find(cell[2 * LOOK_AHEAD].column))
            row = self.find(cell[LOOK_AHEAD].column)
            for line in range((min(row.count, <size_t>FETCHED_CELLS) + 6) // 4 if row.count else 0):
                prefetch(row.cells + 4 * line)


def weigh(Block left not None, RowIndex right, size_t usual_size, uint64_t width, size_t step):
    """Stretches of rows as (first row, cost), where the cost counts in cells written.

    A stretch ends once it costs `step`. Without an index, each right row has the `usual_size`.
    """
    cdef size_t index, products, cost, position = 0
    cdef int64_t first_row
    stretches = []
    while position < left.rows:
        first_row, cost = left.heads[position].row, 0
        with nogil:
            while position < left.rows and cost < step:
                products = usual_size * left.row_size(position) if right is None else 0
                if right is not None:
                    for index in range(left.heads[position].start, left.heads[position + 1].start):
                        products += right.find(left.cells[index].column).count
                cost += min(products, width) + products // FLOPS_PER_CELL
                cost += left.row_size(position) // 2 + 1
                position += 1
        stretches.append((first_row, cost))
    return stretches


cdef inline bint is_heavy(const Term* terms, size_t count) noexcept nogil:
    cdef int64_t lowest = INT64_MAX, highest = 0
    cdef size_t index, products = 0
    for index in range(count):
        lowest = min(lowest, terms[index].cells[0].column)
        highest = max(highest, terms[index].cells[terms[index].count - 1].column)
        products += terms[index].count
    return highest - lowest <= max(<int64_t>products * COLUMNS_PER_PRODUCT, <int64_t>CACHED_COLUMNS)


@cython.final
cdef class ResidentJoin:
    """Adds up a row in `heavy` if its columns lie close or are well filled, else in `light`."""

    cdef RowIndex right
    cdef Accumulator light, heavy
    cdef int64_t row, label  # the open row, or -1
    cdef bint is_heavy

    def __cinit__(self, RowIndex right not None, Accumulator light not None,
                  Accumulator heavy not None):
        self.right, self.light, self.heavy, self.row = right, light, heavy, -1

    def add(self, Block left not None, int64_t first_row, int64_t last_row):
        """Multiply these rows of the left operand's next block."""
        cdef const Cell* end = left.cells + left.heads[left.rows].start
        cdef const Cell* cells
        cdef size_t position, count, size
        with nogil:
            for position in range(left.rows_below(first_row), left.rows_through(last_row)):
                cells, count = left.cells + left.heads[position].start, left.row_size(position)
                while count:
                    size = min(count, <size_t>BATCH_TERMS)
                    self.add_cells(left.heads[position].row, cells, size, end)
                    cells += size
                    count -= size

    cdef inline int add_cells(self, int64_t row, const Cell* cells, size_t count,
                              const Cell* end) except -1 nogil:
        cdef Term[BATCH_TERMS] terms
        cdef size_t index, found = 0
        cdef const Row* match
        for index in range(count):
            self.right.look_ahead(cells + index, end)
            match = self.right.find(cells[index].column)
            terms[found].factor = cells[index].value
            terms[found].cells, terms[found].count = match.cells, match.count
            found += match.count != 0
        if row != self.row:
            self.close_row()
            self.row, self.is_heavy = row, count == BATCH_TERMS or is_heavy(terms, found)
            self.label = self.heavy.admit(row) if self.is_heavy else self.light.admit(row)
        for index in range(found):
            terms[index].label = self.label
        return self.heavy.add(terms, found) if self.is_heavy else self.light.add(terms, found)

    cdef inline int close_row(self) except -1 nogil:
        return self.heavy.drain() if self.is_heavy else self.light.drain()

    def finish(self):
        self.close_row()
