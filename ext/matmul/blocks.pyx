"""Blocks of a matrix: written with write(), read through mmap. blocks.pxd has the format."""

import os

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.errno cimport errno
from libc.stdint cimport INT64_MAX, uint8_t
from libc.string cimport memcpy
from posix.mman cimport MAP_FAILED, MAP_SHARED, PROT_READ, mmap, munmap

from fastmr._ext.base.bits cimport load64, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.matmul.cells cimport BATCH_CELLS, CellSink


cdef enum:
    WRITE_CELLS = 16 << 10


@cython.final
cdef class Block:
    """A mapped block, which is also a buffer of its file's bytes."""

    def __cinit__(self, path, bint is_float):
        cdef void* mapped
        with open(path, "rb", buffering=0) as file:
            self.mapping_size = os.fstat(file.fileno()).st_size
            mapped = mmap(NULL, self.mapping_size, PROT_READ, MAP_SHARED, file.fileno(), 0)
            if mapped == MAP_FAILED:
                raise OSError(errno, os.strerror(errno), os.fspath(path))
            self.cells, self.is_float = <const Cell*>mapped, is_float
        cdef const uint8_t* end = <const uint8_t*>self.cells + self.mapping_size - 8
        self.rows = load64(end)
        self.heads = <const Head*>end - self.rows - 1

    def __dealloc__(self):
        if self.cells != NULL:
            with nogil:
                munmap(<void*>self.cells, self.mapping_size)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, <void*>self.cells, self.mapping_size, True, flags)

    def count_cells(self, int64_t first_row, int64_t last_row):
        cdef size_t end = self.heads[self.rows_through(last_row)].start
        return end - self.heads[self.rows_below(first_row)].start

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
    """Writes cells to blocks of at most about `size` bytes, at paths from `new_path()`.

    `blocks` lists each as (path, cells, rows, first row, last row, first column, last column).
    """

    cdef readonly list blocks
    cdef object new_path, path
    cdef Buffer pending, heads
    cdef size_t size
    cdef size_t cells  # of the open block, the pending ones included
    cdef int64_t row, first_column, last_column

    def __cinit__(self, bint is_float, size_t size, new_path):
        self.is_float, self.size, self.new_path, self.blocks = is_float, size, new_path, []
        self.pending, self.heads = Buffer(WRITE_CELLS * sizeof(Cell)), Buffer()
        self.start_block()

    cdef int start_block(self) except -1:
        self.path = None
        self.cells = self.heads.size = self.last_column = 0
        self.row, self.first_column = -1, INT64_MAX
        return 0

    cdef int write(self, int64_t row, const Cell* cells, size_t count) except -1 nogil:
        cdef size_t size
        self.written += count
        while count:
            self.make_room(row)
            size = min(count, WRITE_CELLS - self.pending.size // sizeof(Cell))
            memcpy(self.pending.data + self.pending.size, cells, size * sizeof(Cell))
            self.first_column = min(self.first_column, cells[0].column)
            self.last_column = max(self.last_column, cells[size - 1].column)
            self.pending.size += size * sizeof(Cell)
            self.cells += size
            cells += size
            count -= size
        return 0

    cdef inline int make_room(self, int64_t row) except -1 nogil:
        cdef size_t limit = self.size if row == self.row else self.size // 2
        if unlikely(self.cells * sizeof(Cell) + self.heads.size > limit):
            with gil:
                self.close()
        if unlikely(self.pending.size == WRITE_CELLS * sizeof(Cell)):
            with gil:
                self.flush(self.pending)
        if row != self.row:
            if unlikely(self.heads.size + sizeof(Head) > self.heads.capacity):
                with gil:
                    self.heads.grow(sizeof(Head))
            (<Head*>(self.heads.data + self.heads.size))[0] = Head(row, self.cells)
            self.heads.size += sizeof(Head)
            self.row = row
        return 0

    cdef int flush(self, Buffer data) except -1:
        self.path = self.path or self.new_path()
        with open(self.path, "ab") as file:
            file.write(data)
        data.size = 0
        return 0

    cpdef close(self):
        if not self.cells:
            return
        cdef uint64_t rows = self.heads.size // sizeof(Head)
        cdef int64_t first_row = (<Head*>self.heads.data).row
        cdef Head end = Head(INT64_MAX, self.cells)
        self.heads.append(&end, sizeof(Head))
        self.heads.append(&rows, 8)
        self.flush(self.pending)
        self.flush(self.heads)
        self.blocks.append(
            (self.path, self.cells, rows, first_row, self.row, self.first_column, self.last_column)
        )
        self.start_block()
