"""The join for a right operand that does not fit in memory: a merge on the inner index."""

cimport cython
from libc.stdint cimport int64_t

from fastmr._ext.matmul.accumulator cimport Accumulator, Term
from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport Cell, CellSink, first_at_least
from fastmr._ext.matmul.records cimport CellEncoder


@cython.final
cdef class StreamedJoin:
    """Transposes as many left rows as `sums` admits, then meets them with the `right` blocks.

    `shuffle` does the transposing. It has `segment_bits`, a `sink` for records, and `drain(out)`.
    """

    cdef list right
    cdef Accumulator sums
    cdef object shuffle
    cdef CellEncoder encoder
    cdef int64_t row, label  # the open row, or -1

    def __cinit__(self, list right not None, Accumulator sums not None, shuffle):
        self.right, self.sums, self.shuffle, self.row = right, sums, shuffle, -1
        self.encoder = CellEncoder(shuffle.sink, shuffle.segment_bits)

    def add(self, Block left not None, int64_t first_row, int64_t last_row):
        """Multiply these rows of the left operand's next block."""
        cdef size_t position, index
        for position in range(left.rows_below(first_row), left.rows_through(last_row)):
            if left.heads[position].row != self.row:
                if not self.sums.room:
                    self.finish()
                self.row = left.heads[position].row
                self.label = self.sums.admit(self.row)
            for index in range(left.heads[position].start, left.heads[position + 1].start):
                self.encoder.add(left.cells[index].column, self.label, left.cells[index].value,
                                 left.is_float)

    cpdef finish(self):
        self.encoder.flush()
        self.shuffle.drain(Pass(self.right, self.sums))
        with nogil:
            self.sums.drain()


@cython.final
cdef class Pass(CellSink):
    """Takes the left operand's columns, and adds their products with the right one's rows.

    The right blocks have `first_row`, `last_row` and `open()`. One is mapped at a time.
    """

    cdef list right
    cdef Accumulator sums
    cdef Py_ssize_t first  # the blocks before this one are done with
    cdef Py_ssize_t opened  # which one `block` is
    cdef Block block
    cdef size_t position  # among its rows
    cdef int64_t inside_from, inside_to  # rows strictly between these are in no other block

    def __cinit__(self, list right, Accumulator sums):
        self.right, self.sums, self.is_float, self.opened = right, sums, sums.is_float, -1

    cdef int write(self, int64_t inner, const Cell* cells, size_t count) except -1 nogil:
        if self.inside_from < inner < self.inside_to:
            return self.meet(inner, cells, count)
        with gil:
            return self.meet_blocks(inner, cells, count)

    cdef int meet_blocks(self, int64_t inner, const Cell* cells, size_t count) except -1:
        while self.first < len(self.right) and self.right[self.first].last_row < inner:
            self.first += 1
        for number in range(self.first, len(self.right)):
            stored = self.right[number]
            if stored.first_row > inner:
                break
            if number != self.opened:
                self.block, self.opened, self.position = stored.open(), number, 0
                self.inside_from, self.inside_to = stored.first_row, stored.last_row
            self.meet(inner, cells, count)
        return 0

    cdef int meet(self, int64_t inner, const Cell* cells, size_t count) except -1 nogil:
        """`inner` is within the open block's rows."""
        cdef Term term
        cdef size_t index
        self.position = skip_to(self.block, self.position, inner)
        if self.block.heads[self.position].row != inner:
            return 0
        term.cells = self.block.cells + self.block.heads[self.position].start
        term.count = self.block.row_size(self.position)
        for index in range(count):
            term.label, term.factor = cells[index].column, cells[index].value
            self.sums.add(&term, 1)
        return 0


cdef inline size_t skip_to(Block block, size_t position, int64_t row) noexcept nogil:
    """The first position from this one on whose row is at least `row`."""
    # Rows ascend by one at least, which bounds the search.
    cdef int64_t gap = max(row - block.heads[position].row, 0)
    cdef size_t reach = min(<size_t>gap, block.rows - position)
    return position + first_at_least(block.heads + position, reach, row)
