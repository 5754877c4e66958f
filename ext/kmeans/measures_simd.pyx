# distutils: extra_compile_args = -funroll-loops
"""Passes over points in plain float64: their range, their distances, and k-means++."""

from cython cimport floating
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.arrays cimport View, view
from fastmr._ext.kmeans.exact cimport squared_distance


def magnitudes(points):
    """The least magnitude above zero, if any, and the greatest; NaN counts as greatest."""
    cdef View rows = view(points, "fd")
    cdef double least, most
    with nogil:
        if rows.is_narrow:
            find_magnitudes(<float*>rows.data, rows.rows * rows.width, &least, &most)
        else:
            find_magnitudes(<double*>rows.data, rows.rows * rows.width, &least, &most)
    return least or INFINITY, most


cdef inline void stretch(uint64_t* low, uint64_t* high, double number) noexcept nogil:
    """The bits order as the magnitudes do. `low` is one less, which wraps zero to the top."""
    cdef uint64_t bits
    number = fabs(number)
    memcpy(&bits, &number, 8)
    low[0], high[0] = min(low[0], bits - 1), max(high[0], bits)


cdef void find_magnitudes(const floating* numbers, size_t count, double* least,
                          double* most) noexcept nogil:
    cdef uint64_t low = <uint64_t>-1, high = 0
    cdef size_t at, whole = count // 64 * 64  # the compiler vectorizes a loop with no remainder
    for at in range(whole):
        stretch(&low, &high, numbers[at])
    for at in range(whole, count):
        stretch(&low, &high, numbers[at])
    low += 1
    memcpy(least, &low, 8)
    memcpy(most, &high, 8)


def measure(points, centroids, labels, distances):
    """Fill `distances` with each point's squared distance to the centroid of its label."""
    cdef View rows = view(points, "fd"), centres = view(centroids, "d", -1, rows.width)
    cdef View held_labels = view(labels, "i", rows.rows), target = view(distances, "d", rows.rows)
    with nogil:
        if rows.is_narrow:
            measure_rows(<float*>rows.data, centres, held_labels, <double*>target.data)
        else:
            measure_rows(<double*>rows.data, centres, held_labels, <double*>target.data)


cdef void measure_rows(const floating* points, View centroids, View labels,
                       double* distances) noexcept nogil:
    cdef size_t point, width = centroids.width
    for point in range(labels.rows):
        distances[point] = squared_distance(
            points + point * width,
            <double*>centroids.data + (<int32_t*>labels.data)[point] * width, width
        )


def try_candidates(points, weights, nearest, candidates, distances, costs):
    """What would be if each candidate joined the centroids, whose distances are `nearest`.

    Fills `distances` (candidates, points), and `costs` with their weighted sums.
    """
    cdef View rows = view(points, "d"), tried = view(candidates, "d", -1, rows.width)
    cdef View held_weights = view(weights, "d", rows.rows), before = view(nearest, "d", rows.rows)
    cdef View after = view(distances, "d", tried.rows, rows.rows)
    cdef View totals = view(costs, "d", tried.rows)
    cdef size_t point, candidate, width = rows.width
    cdef double distance
    costs[:] = 0
    with nogil:
        for point in range(rows.rows):
            for candidate in range(tried.rows):
                distance = squared_distance(<double*>rows.data + point * width,
                                            <double*>tried.data + candidate * width, width)
                distance = min(distance, (<double*>before.data)[point])
                (<double*>after.data)[candidate * rows.rows + point] = distance
                (<double*>totals.data)[candidate] += distance * (<double*>held_weights.data)[point]
