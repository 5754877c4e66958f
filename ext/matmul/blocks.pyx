"""Blocks of a matrix: in files, read through mmap, or in memory. blocks.pxd has the format."""

import os

cimport cython
from cpython.buffer cimport PyBUF_READ, PyBuffer_FillInfo
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.errno cimport errno
from libc.stdint cimport INT64_MAX, uint8_t
from libc.string cimport memcpy
from posix.mman cimport MAP_FAILED, MAP_SHARED, PROT_READ

from fastmr._ext.base.bits cimport load64, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.base.sanitizer cimport map_pages, unmap_pages
from fastmr._ext.matmul.cells cimport BATCH_CELLS, CellSink


cdef enum:
    WRITE_CELLS = 16 << 10
    MAX_HELD_BYTES = 128 << 20  # each held block reserves this much address space


cdef void* map_file(path, size_t* size) except NULL:
    cdef void* mapped
    with open(path, "rb", buffering=0) as file:
        size[0] = os.fstat(file.fileno()).st_size
        mapped = map_pages(size[0], PROT_READ, MAP_SHARED, file.fileno(), 0)
        if mapped == MAP_FAILED:
            raise OSError(errno, os.strerror(errno), path)
    return mapped


@cython.final
@cython.no_gc_clear
cdef class Block:
    """A block in a file, or in the first `size` bytes of an arena. It is also a buffer."""

    def __cinit__(self, source, bint is_float, size_t size=0):
        if isinstance(source, Arena):
            self.arena = source
            self.cells, self.size = <const Cell*>self.arena.data, size
        else:
            self.cells = <const Cell*>map_file(source, &self.size)
        cdef const uint8_t* end = <const uint8_t*>self.cells + self.size - 8
        self.rows, self.is_float = load64(end), is_float
        self.heads = <const Head*>end - self.rows - 1

    def __dealloc__(self):
        if self.cells != NULL and self.arena is None:
            with nogil:
                unmap_pages(self.cells, self.size)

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
        return Block(self.arena, self.is_float, self.cells * sizeof(Cell) + ending.size)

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
