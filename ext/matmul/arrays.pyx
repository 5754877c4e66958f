"""Cells to and from arrays."""

from fastmr.errors import UsageError

from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.matmul.blocks cimport Block
from fastmr._ext.matmul.cells cimport BATCH_CELLS, Cell, CellSink, Pile, first_at_least


def write_rows(CellSink out not None, const int64_t[::1] rows, const int64_t[::1] starts,
               const int64_t[::1] columns, const int64_t[::1] value_bits):
    """Write compressed rows that count from 0, in which columns may be unsorted or repeated."""
    cdef Pile pile = Pile(out.is_float)
    cdef Py_ssize_t position, index, start, end, count = min(len(columns), len(value_bits))
    cdef Cell* cell
    with nogil:
        for position in range(min(rows.shape[0], starts.shape[0] - 1)):
            start, end = starts[position], starts[position + 1]
            if not 0 <= start <= end <= count:
                raise UsageError("the sparse matrix is malformed: its indptr is out of order")
            cell = pile.extend(end - start)
            for index in range(start, end):
                cell.column, cell.value.whole = columns[index] + 1, value_bits[index]
                cell += 1
            pile.drain(rows[position] + 1, out)


def fill_tile(Block block not None, double[:, ::1] tile, int64_t first_row, int64_t first_column,
              bint with_ones):
    """Copy the block's cells that lie within a tile, or else a 1 for each."""
    cdef size_t position, index, count
    cdef const Cell* cells
    cdef double* line
    with nogil:
        for position in range(block.rows_below(first_row),
                              block.rows_through(first_row + (tile.shape[0] - 1))):
            cells, count = block.cells + block.heads[position].start, block.row_size(position)
            line = &tile[block.heads[position].row - first_row, 0]
            for index in range(first_at_least(cells, count, first_column), count):
                if cells[index].column - first_column >= tile.shape[1]:
                    break
                line[cells[index].column - first_column] = (
                    1 if with_ones else
                    cells[index].value.real if block.is_float else cells[index].value.whole
                )


def write_tile(CellSink out not None, const double[:, ::1] tile, const uint8_t[:, ::1] present,
               int64_t first_row, int64_t first_column):
    """Write the tile's cells that are present."""
    cdef Cell[BATCH_CELLS] cells
    cdef Py_ssize_t row, column, count = 0
    with nogil:
        for row in range(tile.shape[0]):
            for column in range(tile.shape[1]):
                cells[count].column = first_column + column
                if out.is_float:
                    cells[count].value.real = tile[row, column]
                else:
                    cells[count].value.whole = <int64_t>tile[row, column]
                count += present[row, column]
                if count == BATCH_CELLS or (count > 0 and column == tile.shape[1] - 1):
                    out.write(first_row + row, cells, count)
                    count = 0
