"""Blocks of a matrix: in files, read through mmap, or in memory. blocks.pxd has the format."""

from fastmr._ext.base.mapping import Mapping

cimport cython
from cpython.buffer cimport (
    PyBUF_READ, PyBUF_SIMPLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
)
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport INT64_MAX, uint8_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport load64, unlikely
from fastmr._ext.base.memory cimport Arena, Buffer
from fastmr._ext.matmul.cells cimport BATCH_CELLS, CellSink


cdef enum:
    WRITE_CELLS = 16 << 10
    MAX_HELD_BYTES = 128 << 20  # each held block reserves this much address space


@cython.final
cdef class Block:
    """The first `size` bytes of an arena, or of the file at a path. It is also a buffer."""

    def __cinit__(self, source, size_t size, bint is_float):
        cdef Py_buffer view
        if isinstance(source, Arena):
            self.owner, self.cells = source, <const Cell*>(<Arena>source).data
        else:
            self.owner = Mapping(source, 0, size)
            PyObject_GetBuffer(self.owner, &view, PyBUF_SIMPLE)
            self.cells = <const Cell*>view.buf
            PyBuffer_Release(&view)
        cdef const uint8_t* end = <const uint8_t*>self.cells + size - 8
        self.size, self.rows, self.is_float = size, load64(end), is_float
        self.heads = <const Head*>end - self.rows - 1

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, <void*>self.cells, self.size, True, flags)

    def pump(self, CellSink out not None, int64_t first_row=0, int64_t last_row=INT64_MAX):
        """Write these rows to a sink. One of floats can take integers."""
        cdef size_t position
        cdef const Cell* cells
        with nogil:
            for position in range(self.rows_below(first_row), self.rows_through(last_row)):
                cells = self.cells + self.heads[position].start
                if out.is_float == self.is_float:
                    out.write(self.heads[position].row, cells, self.row_size(position))
                else:
                    write_as_floats(out, self.heads[position].row, cells, self.row_size(position))

    def pairs(self):
        """Yield ((row, column), value)."""
        cdef size_t position, index
        cdef Cell cell
        for position in range(self.rows):
            for index in range(self.heads[position].start, self.heads[position + 1].start):
                cell = self.cells[index]
                value = <object>cell.value.real if self.is_float else <object>cell.value.whole
                yield (self.heads[position].row, cell.column), value


cdef int write_as_floats(CellSink out, int64_t row, const Cell* cells,
                         size_t count) except -1 nogil:
    cdef Cell[BATCH_CELLS] batch
    cdef size_t index, size
    while count:
        size = min(count, <size_t>BATCH_CELLS)
        for index in range(size):
            batch[index].column = cells[index].column
            batch[index].value.real = cells[index].value.whole
        out.write(row, batch, size)
        cells += size
        count -= size
    return 0


@cython.final
cdef class BlockWriter(CellSink):
    """Writes cells to blocks of at most about `size` bytes.

    Each goes to the file that `new_path()` names; for None, it is held in memory. `add` gets its
    path or Block, cells, rows, first row, last row, first column and last column.
    """

    cdef object new_path, add, path
    cdef Arena arena  # the cells that are not yet in a file; None between blocks
    cdef Buffer heads
    cdef size_t size, limit
    cdef size_t cells, pending  # of the open block: all, and those in the arena
    cdef bint is_held
    cdef int64_t row, first_column, last_column

    def __cinit__(self, bint is_float, size_t size, new_path, add):
        self.is_float, self.size, self.new_path, self.add = is_float, size, new_path, add
        self.heads = Buffer()

    cdef int start_block(self) except -1:
        self.path = self.new_path()
        self.is_held = self.path is None
        self.limit = min(self.size, <size_t>MAX_HELD_BYTES) if self.is_held else self.size
        self.arena = Arena(self.is_held * self.limit + (WRITE_CELLS + 3) * sizeof(Cell))
        self.pending = self.heads.size = self.last_column = 0
        self.row, self.first_column = -1, INT64_MAX
        return 0

    cdef int write(self, int64_t row, const Cell* cells, size_t count) except -1 nogil:
        cdef size_t size
        self.written += count
        while count:
            size = min(count, <size_t>WRITE_CELLS)
            self.make_room(row, size)
            memcpy(<Cell*>self.arena.data + self.pending, cells, size * sizeof(Cell))
            self.first_column = min(self.first_column, cells[0].column)
            self.last_column = max(self.last_column, cells[size - 1].column)
            self.pending += size
            self.cells += size
            cells += size
            count -= size
        return 0

    cdef inline int make_room(self, int64_t row, size_t count) except -1 nogil:
        """A block ends between rows once it is half full, and within a row only if it must."""
        cdef size_t limit = self.limit if row == self.row else self.limit // 2
        if unlikely(self.cells == 0 or self.cells * sizeof(Cell) + self.heads.size > limit):
            with gil:
                self.close()
                self.start_block()
        if unlikely(self.pending + count > WRITE_CELLS and not self.is_held):
            with gil:
                self.flush(b"")
        if row != self.row:
            if unlikely(self.heads.size + sizeof(Head) > self.heads.capacity):
                with gil:
                    self.heads.grow(sizeof(Head))
            (<Head*>(self.heads.data + self.heads.size))[0] = Head(row, self.cells)
            self.heads.size += sizeof(Head)
            self.row = row
        return 0

    cdef int flush(self, ending) except -1:
        cdef size_t size = self.pending * sizeof(Cell)
        with open(self.path, "ab") as file:
            file.write(PyMemoryView_FromMemory(<char*>self.arena.data, size, PyBUF_READ))
            file.write(ending)
        self.pending = 0
        return 0

    cdef Block hold(self, Buffer ending):
        memcpy(<Cell*>self.arena.data + self.cells, ending.data, ending.size)
        return Block(self.arena, self.cells * sizeof(Cell) + ending.size, self.is_float)

    cpdef close(self):
        if not self.cells:
            return
        cdef uint64_t rows = self.heads.size // sizeof(Head)
        cdef int64_t first_row = (<Head*>self.heads.data).row
        cdef Head end = Head(INT64_MAX, self.cells)
        self.heads.append(&end, sizeof(Head))
        self.heads.append(&rows, 8)
        if not self.is_held:
            self.flush(self.heads)
        self.add(self.hold(self.heads) if self.is_held else self.path, self.cells, rows,
                 first_row, self.row, self.first_column, self.last_column)
        self.arena, self.cells = None, 0
