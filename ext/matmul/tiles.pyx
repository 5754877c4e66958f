"""A rectangle of a matrix as a full array of float64."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdint cimport int64_t, uint64_t

from fastmr._ext.base.bits cimport load64, load_double
from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport BATCH_CELLS, Cell, CellSink, first_at_least


@cython.final
cdef class Tile:
    """All zeros at first. It is also a buffer of `height` rows of `stride` doubles."""

    def __cinit__(self, size_t height, size_t width):
        self.height, self.width = height, width
        self.stride = (width + STRIP_COLUMNS - 1) // STRIP_COLUMNS * STRIP_COLUMNS
        self.arena = Arena((height + STRIP_ROWS) * self.stride * sizeof(double))
        self.values = <double*>self.arena.data

    def __getbuffer__(self, Py_buffer* view, int flags):
        cdef size_t size = self.height * self.stride * sizeof(double)
        PyBuffer_FillInfo(view, self, self.values, size, False, flags)

    def fill(self, Block block not None, int64_t first_row, int64_t first_column, bint with_ones):
        """Copy the block's cells that lie within the tile, or else a 1 for each."""
        cdef size_t position, index, place, count
        cdef uint64_t most = load64(&self.magnitude)  # without the sign, bits order as sizes do
        cdef const Cell* cells
        cdef double* line
        cdef double value
        with nogil:
            for position in range(block.rows_below(first_row),
                                  block.rows_through(first_row + (self.height - 1))):
                cells, count = block.cells + block.heads[position].start, block.row_size(position)
                line = self.values + (block.heads[position].row - first_row) * self.stride
                for index in range(first_at_least(cells, count, first_column), count):
                    place = cells[index].column - first_column
                    if place >= self.width:
                        break
                    value = cells[index].value.real if block.is_float else cells[index].value.whole
                    line[place] = value = 1 if with_ones else value
                    most = max(most, load64(&value) << 1 >> 1)
        self.magnitude = load_double(&most)

    def has_zero(self):
        cdef size_t row, column
        for row in range(self.height):
            for column in range(self.width):
                if self.values[row * self.stride + column] == 0:
                    return True
        return False

    def write(self, CellSink out not None, Tile present not None, int64_t first_row,
              int64_t first_column):
        """Write the cells at which `present`, a tile of the same shape, is not zero."""
        cdef Cell[BATCH_CELLS] cells
        cdef size_t row, column, place, count = 0
        with nogil:
            for row in range(self.height):
                for column in range(self.width):
                    place = row * self.stride + column
                    cells[count].column = first_column + column
                    if out.is_float:
                        cells[count].value.real = self.values[place]
                    else:
                        cells[count].value.whole = <int64_t>self.values[place]
                    count += present.values[place] != 0
                    if count == BATCH_CELLS or (count > 0 and column == self.width - 1):
                        out.write(first_row + row, cells, count)
                        count = 0
