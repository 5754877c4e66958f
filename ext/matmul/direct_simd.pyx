# distutils: extra_compile_args = -ftree-vectorize
"""Multiplies compressed matrices in float64, where they lie.

A matrix is (starts, indices, values), as scipy holds it. It must have passed `ascends`: sums then
run in ascending inner index with nothing fused, and so equal the join's.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastmr._ext.base.arrays cimport View, view
from fastmr._ext.base.bits cimport prefetch

ctypedef fused index:
    int32_t
    int64_t


cdef enum:
    LOOK_AHEAD = 8  # cells
    STRETCH = 512  # cells whose factors are listed at a time
    SPREAD = 16  # copies of a factor that are written at once
    LINE_DOUBLES = 8


cdef struct Compressed:
    const void* starts
    const void* indices
    const double* values
    size_t lines  # its rows, or its columns
    bint is_narrow


cdef Compressed compressed(matrix) except *:
    """It borrows from the matrix's arrays."""
    cdef View starts = view(matrix[0], "ilq"), values = view(matrix[2], "d")
    cdef View indices = view(matrix[1], "i" if starts.is_narrow else "lq")
    return Compressed(starts.data, indices.data, <double*>values.data, starts.rows - 1,
                      starts.is_narrow)


def ascends(starts, indices, size_t size):
    """Whether each line's indices ascend. None if a start or an index is out of range."""
    cdef View held_starts = view(starts, "ilq")
    cdef View held = view(indices, "i" if held_starts.is_narrow else "lq")
    cdef Py_ssize_t descents
    with nogil:
        if held.is_narrow:
            descents = count_descents(<int32_t*>held_starts.data, held_starts.rows - 1,
                                      <int32_t*>held.data, held.rows, size)
        else:
            descents = count_descents(<int64_t*>held_starts.data, held_starts.rows - 1,
                                      <int64_t*>held.data, held.rows, size)
    return None if descents < 0 else descents == 0


cdef Py_ssize_t count_descents(const index* starts, size_t lines, const index* indices,
                               Py_ssize_t most_cells, size_t size) noexcept nogil:
    """Within lines; or -1. Those of all cells, less those between lines, make a vector loop."""
    cdef Py_ssize_t cell, cells = starts[lines], descents = 0
    cdef size_t line
    cdef bint is_bad = starts[0] != 0 or cells > most_cells
    for line in range(lines):
        is_bad |= starts[line] > starts[line + 1]
    if is_bad or cells == 0:
        return -1 if is_bad else 0
    cdef index lowest = indices[0], highest = indices[0]
    for cell in range(1, cells):
        lowest, highest = min(lowest, indices[cell]), max(highest, indices[cell])
        descents += indices[cell] <= indices[cell - 1]
    for line in range(1, lines):
        cell = starts[line]
        if 0 < cell < starts[line + 1]:
            descents -= indices[cell] <= indices[cell - 1]
    return -1 if lowest < 0 or <size_t>highest >= size else descents


def rows_times_full(left, right, out):
    """Compressed rows times a full array. A row of `out` that has no cells gets -0.0."""
    cdef Compressed rows = compressed(left)
    cdef View full = view(right, "d"), sums = view(out, "d", rows.lines, full.width)
    with nogil:
        if rows.is_narrow:
            gather(rows, <int32_t*>rows.starts, <double*>full.data, full.width, <double*>sums.data)
        else:
            gather(rows, <int64_t*>rows.starts, <double*>full.data, full.width, <double*>sums.data)


cdef void gather(Compressed rows, const index* starts, const double* full, size_t width,
                 double* sums) noexcept nogil:
    cdef const index* columns = <const index*>rows.indices
    cdef size_t row, place
    cdef Py_ssize_t cell, last = starts[rows.lines] - 1
    cdef double total
    for row in range(rows.lines):
        total = 0.0 if starts[row] < starts[row + 1] else -0.0
        if width == 1:
            for cell in range(starts[row], starts[row + 1]):
                total += rows.values[cell] * full[columns[cell]]
            sums[row] = total
            continue
        for place in range(width):
            sums[row * width + place] = total
        for cell in range(starts[row], starts[row + 1]):
            fetch_row(full, columns[min(cell + LOOK_AHEAD, last)], width)
            add_row(sums + row * width, rows.values[cell], full + columns[cell] * width, width)


def columns_times_full(left, right, out):
    """The same for compressed columns."""
    cdef Compressed columns = compressed(left)
    cdef View full = view(right, "d", columns.lines), sums = view(out, "d", -1, full.width)
    cdef double* target = <double*>sums.data
    cdef size_t place
    with nogil:
        for place in range(sums.rows * sums.width):
            target[place] = -0.0
        if columns.is_narrow:
            scatter(columns, <int32_t*>columns.starts, <double*>full.data, full.width, target)
        else:
            scatter(columns, <int64_t*>columns.starts, <double*>full.data, full.width, target)


cdef void scatter(Compressed columns, const index* starts, const double* full, size_t width,
                  double* sums) noexcept nogil:
    cdef const index* rows = <const index*>columns.indices
    cdef size_t column
    cdef Py_ssize_t cell, last = starts[columns.lines] - 1
    if width == 1:
        scatter_vector(columns, starts, full, sums)
        return
    for column in range(columns.lines):
        for cell in range(starts[column], starts[column + 1]):
            fetch_row(sums, rows[min(cell + LOOK_AHEAD, last)], width)
            add_row(sums + rows[cell] * width, columns.values[cell], full + column * width, width)


cdef void scatter_vector(Compressed columns, const index* starts, const double* vector,
                         double* sums) noexcept nogil:
    """Lists each cell's factor first, as the CPU would mispredict the end of each short column."""
    cdef const index* rows = <const index*>columns.indices
    cdef double[STRETCH + SPREAD] factors
    cdef size_t column, copy
    cdef Py_ssize_t cell, done = 0
    for column in range(columns.lines):
        cell = starts[column]
        while cell < starts[column + 1]:
            if cell - done > STRETCH:
                add_terms(sums, rows + done, columns.values + done, factors, cell - done)
                done = cell
            for copy in range(<size_t>SPREAD):
                factors[cell - done + copy] = vector[column]
            cell += SPREAD
    add_terms(sums, rows + done, columns.values + done, factors, starts[columns.lines] - done)


cdef inline void add_terms(double* sums, const index* rows, const double* values,
                           const double* factors, size_t count) noexcept nogil:
    cdef size_t cell
    for cell in range(count):
        add_row(sums + rows[cell], values[cell], factors + cell, 1)


cdef inline void fetch_row(const double* full, size_t row, size_t width) noexcept nogil:
    cdef size_t line
    for line in range(min(width // LINE_DOUBLES + 1, <size_t>4)):
        prefetch(full + row * width + line * LINE_DOUBLES)


cdef inline void add_row(double* sums, double factor, const double* row,
                         size_t width) noexcept nogil:
    cdef size_t place
    for place in range(width):
        sums[place] += factor * row[place] + 0.0  # so that no term leaves a sum at -0.0


def bound_rows(left, right, size_t width, bounds):
    """Fill `bounds` with the most cells that the product has above each row; count the terms."""
    cdef Compressed first = compressed(left), second = compressed(right)
    cdef View held = view(bounds, "lq", first.lines + 1)
    if first.is_narrow:
        return count_terms(first, <int32_t*>second.starts, width, <int64_t*>held.data)
    return count_terms(first, <int64_t*>second.starts, width, <int64_t*>held.data)


cdef uint64_t count_terms(Compressed left, const index* right_starts, size_t width,
                          int64_t* bounds) noexcept nogil:
    cdef const index* starts = <const index*>left.starts
    cdef const index* inner = <const index*>left.indices
    cdef uint64_t terms, total = 0
    cdef size_t row
    cdef Py_ssize_t cell
    bounds[0] = 0
    for row in range(left.lines):
        terms = 0
        for cell in range(starts[row], starts[row + 1]):
            terms += right_starts[inner[cell] + 1] - right_starts[inner[cell]]
        bounds[row + 1] = bounds[row] + min(terms, width)
        total += terms
    return total


def rows_times_rows(left, right, out, places):
    """Fill `out`, which has the room that `bound_rows` asks for. Its rows are left unsorted.

    All three have one type of index. `places` is a workspace, with a uint32 for each column.
    """
    cdef Compressed first = compressed(left), second = compressed(right), product = compressed(out)
    cdef View held = view(places, "I")
    with nogil:
        memset(held.data, 0, held.rows * sizeof(uint32_t))
        if first.is_narrow:
            join_rows(first, second, product, <int32_t*>product.starts, <uint32_t*>held.data)
        else:
            join_rows(first, second, product, <int64_t*>product.starts, <uint32_t*>held.data)


cdef void join_rows(Compressed left, Compressed right, Compressed out, index* out_starts,
                    uint32_t* places) noexcept nogil:
    """`places` has, for each column, the count of cells just after its latest one."""
    cdef const index* starts = <const index*>left.starts
    cdef const index* inner = <const index*>left.indices
    cdef const index* right_starts = <const index*>right.starts
    cdef const index* columns = <const index*>right.indices
    cdef index* out_columns = <index*>out.indices
    cdef double* sums = <double*>out.values
    cdef uint32_t above, count = 0
    cdef Py_ssize_t cell, other, column, last = starts[left.lines] - 1
    cdef size_t row
    cdef double factor
    for row in range(left.lines):
        out_starts[row] = above = count
        for cell in range(starts[row], starts[row + 1]):
            prefetch(right_starts + inner[min(cell + 2 * LOOK_AHEAD, last)])
            other = right_starts[inner[min(cell + LOOK_AHEAD, last)]]
            prefetch(columns + other)
            fetch_row(right.values + other, 0, LINE_DOUBLES)
            factor = left.values[cell]
            for other in range(right_starts[inner[cell]], right_starts[inner[cell] + 1]):
                column = columns[other]
                if places[column] > above:
                    sums[places[column] - 1] += factor * right.values[other]
                else:
                    out_columns[count], sums[count] = column, 0.0 + factor * right.values[other]
                    count += 1
                    places[column] = count
    out_starts[left.lines] = count
