"""The join for a right operand that does not fit in memory: its blocks pass by, one at a time."""

cimport cython
from libc.stdint cimport int64_t

from fastmr._ext.base.memory cimport Arena
from fastmr._ext.matmul.accumulator cimport Accumulator, Term
from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport Cell, first_at_least, sort_by_column
from fastmr._ext.shuffle.sorter cimport Entry


@cython.final
cdef class StreamedJoin:
    """Holds as many left cells as fit `memory`, then meets them with the `right` blocks.

    Those have `first_row`, `last_row` and `open()`. The held cells are sorted by column, so each
    block is read once, forward, and only where a cell needs it.
    """

    cdef list right
    cdef Accumulator sums
    cdef Arena arena
    cdef Cell* held
    cdef Cell* ordered
    cdef int64_t* labels  # of the held cells' rows
    cdef Entry* entries
    cdef size_t count, capacity
    cdef int64_t row, label  # the open row, or -1

    def __cinit__(self, list right not None, Accumulator sums not None, size_t memory):
        cdef size_t cell_bytes = sizeof(Cell) + 2 * sizeof(Entry) + sizeof(int64_t)
        self.right, self.sums, self.row = right, sums, -1
        self.capacity = min(memory // cell_bytes + 1, <size_t>1 << 30)
        self.arena = Arena(self.capacity * cell_bytes)
        self.held = <Cell*>self.arena.data
        self.entries = <Entry*>(self.held + self.capacity)
        self.labels = <int64_t*>(self.entries + 2 * self.capacity)

    def add(self, Block left not None, int64_t first_row, int64_t last_row):
        """Multiply these rows of the left operand's next block."""
        cdef size_t position, index
        for position in range(left.rows_below(first_row), left.rows_through(last_row)):
            if left.heads[position].row != self.row:
                if not self.sums.room or self.count + left.row_size(position) > self.capacity:
                    self.finish()
                self.row = left.heads[position].row
                self.label = self.sums.admit(self.row)
            for index in range(left.heads[position].start, left.heads[position + 1].start):
                if self.count == self.capacity:
                    self.pass_over_right()
                self.held[self.count], self.labels[self.count] = left.cells[index], self.label
                self.count += 1

    cpdef finish(self):
        self.pass_over_right()
        with nogil:
            self.sums.drain()

    cdef int pass_over_right(self) except -1:
        cdef size_t index, start
        cdef Block block
        with nogil:
            sort_by_column(self.held, self.count, self.entries)
            self.ordered = <Cell*>(self.entries + self.count)  # the sort is done with this half
            for index in range(self.count):
                self.ordered[index] = self.held[self.entries[index].offset]
        for stored in self.right:
            start = first_at_least(self.ordered, self.count, stored.first_row)
            if start < self.count and self.ordered[start].column <= stored.last_row:
                block = stored.open()
                with nogil:
                    self.meet(block, start)
        self.count = 0
        return 0

    cdef int meet(self, Block block, size_t start) except -1 nogil:
        """Merge the ordered cells from `start` on with the block's rows."""
        cdef size_t index, position = 0
        cdef int64_t wanted
        cdef Term term
        for index in range(start, self.count):
            wanted = self.ordered[index].column
            position = skip_to(block, position, wanted)
            if position == block.rows:
                break
            if block.heads[position].row == wanted:
                term.label = self.labels[self.entries[index].offset]
                term.factor = self.ordered[index].value
                term.cells = block.cells + block.heads[position].start
                term.count = block.row_size(position)
                self.sums.add(&term, 1)
        return 0


cdef inline size_t skip_to(Block block, size_t position, int64_t row) noexcept nogil:
    """The first position from this one on whose row is at least `row`."""
    if block.heads[position].row >= row:
        return position
    # Rows ascend by one at least, so in a block without gaps this is the very place.
    cdef size_t reach = min(<size_t>(row - block.heads[position].row), block.rows - position)
    if block.heads[position + reach - 1].row < row:
        return position + reach
    return position + first_at_least(block.heads + position, reach, row)
