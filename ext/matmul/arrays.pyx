"""Cells from arrays."""

from fastmr.errors import UsageError

from libc.stdint cimport int64_t

from fastmr._ext.matmul.cells cimport Cell, CellSink, Pile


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
