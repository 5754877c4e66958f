"""Where cells go, and how a row's are put in order."""

from fastmr.errors import JobError

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport add_overflows
from fastmr._ext.shuffle.records cimport PREFIX_BYTES
from fastmr._ext.shuffle.sorter cimport Entry, sort_entries


cdef class CellSink(Sink):
    """Receives the cells of a matrix, in order."""

    cdef int write(self, int64_t row, const Cell* cells, size_t count) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef int refuse_overflow(int64_t row) except -1 nogil:
    with gil:
        raise JobError(
            f"integer overflow: a product or sum in row {row} does not fit 64 bits. "
            "To compute in float64, write any one value as a float, such as 1.0"
        )


cdef void sort_by_column(const Cell* cells, size_t count, Entry* entries) noexcept nogil:
    """Stable. An entry's `offset` says which cell it is; there must be room for 2 * count.

    Columns fit the sorter's prefix but for their top byte, which gets a pass if it is used.
    """
    cdef uint64_t used = 0
    cdef size_t index
    for index in range(count):
        entries[index] = Entry(<uint64_t>cells[index].column << 8 | PREFIX_BYTES, index, 0)
        used |= cells[index].column
    sort_entries(entries, entries + count, count, NULL)
    if used >> 56:
        for index in range(count):
            entries[index].prefix = cells[entries[index].offset].column >> 56 << 8 | PREFIX_BYTES
        sort_entries(entries, entries + count, count, NULL)


cdef inline bint ascend(const Cell* cells, size_t count) noexcept nogil:
    cdef size_t index
    for index in range(1, count):
        if cells[index].column <= cells[index - 1].column:
            return False
    return True


@cython.final
cdef class Pile:
    def __cinit__(self, bint is_float):
        self.is_float, self._cells, self._workspace = is_float, Buffer(), Buffer()
        self._grow(BATCH_CELLS)

    cdef int _grow(self, size_t extra) except -1 nogil:
        self.capacity = self.count + extra + self.count // 2
        with gil:
            self.cells = <Cell*>self._cells.reserve(self.capacity * sizeof(Cell))
            self._workspace.reserve(self.capacity * (2 * sizeof(Entry) + sizeof(Cell)))
        return 0

    cdef int settle(self, int64_t row) except -1 nogil:
        if ascend(self.cells, self.count):
            return 0
        cdef Entry* entries = <Entry*>self._workspace.data
        cdef Cell* unsorted = <Cell*>(entries + 2 * self.count)
        memcpy(unsorted, self.cells, self.count * sizeof(Cell))
        sort_by_column(unsorted, self.count, entries)

        cdef Cell* last = self.cells
        cdef Cell cell
        cdef size_t index
        last[0] = unsorted[entries[0].offset]
        for index in range(1, self.count):
            cell = unsorted[entries[index].offset]
            if cell.column != last.column:
                last += 1
                last[0] = cell
            elif self.is_float:
                last.value.real += cell.value.real
            elif add_overflows(last.value.whole, cell.value.whole, &last.value.whole):
                refuse_overflow(row)
        self.count = last + 1 - self.cells
        return 0

    cdef int drain(self, int64_t row, CellSink out) except -1 nogil:
        if self.count:
            self.settle(row)
            out.write(row, self.cells, self.count)
            self.count = 0
        return 0
