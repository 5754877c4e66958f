# distutils: extra_compile_args = -funroll-loops
"""The steps in plain float64: the points' range and distances, the means, and k-means++."""

from cython cimport floating
from libc.math cimport INFINITY, fabs, ldexp, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.arrays cimport View, view
from fastmr._ext.kmeans.exact cimport squared_distance
from fastmr._ext.kmeans.floatvec cimport PACK, pack
from fastmr._ext.kmeans.limbs cimport add_point, mean_of


cdef enum:
    TILE = 32  # points of a sample, which lie side by side for each axis

TILE_POINTS = TILE
cdef double MAGNIFY = ldexp(1, 600)  # or tiny steps would underflow when squared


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


def move_point(point, source, target, rounders):
    """From one cluster's sums to another's."""
    cdef View held = view(point, "d"), cuts = view(rounders, "d")
    cdef View sums
    for cluster, sign in ((source, -1), (target, 1)):
        sums = view(cluster, "d", cuts.rows, held.rows)
        add_point(<double*>held.data, held.rows, sign, <double*>cuts.data, cuts.rows,
                  <double*>sums.data)


def move_to_means(centroids, sizes, sums, rounders):
    """Move the centroids of all but empty clusters in place, and return the longest move."""
    cdef View centres = view(centroids, "d"), cuts = view(rounders, "d")
    cdef size_t k = centres.rows, width = centres.width, cluster, axis
    cdef View counts = view(sizes, "lq", k), totals = view(sums, "d", k, cuts.rows * width)
    cdef double* centroid
    cdef double mean, step, near, far, longest = 0
    for cluster in range(k):
        centroid, near, far = <double*>centres.data + cluster * width, 0, 0
        for axis in range(width if (<int64_t*>counts.data)[cluster] else 0):
            mean = mean_of(<double*>totals.data + cluster * totals.width + axis, width,
                           (<int64_t*>counts.data)[cluster], <double*>cuts.data, cuts.rows)
            step, centroid[axis] = mean - centroid[axis], mean
            far += step * step
            near += (step * MAGNIFY) * (step * MAGNIFY)
        longest = max(longest, sqrt(far) if near == INFINITY else sqrt(near) / MAGNIFY)
    return longest


def try_candidates(tiles, weights, nearest, candidates, distances, costs):
    """What would be if each candidate joined the centroids, whose distances are `nearest`.

    `tiles` has the shape (tiles, width, TILE_POINTS). This fills `distances` (candidates, points),
    and `costs` (candidates, TILE_POINTS) with parts of their weighted sums.
    """
    cdef View tried = view(candidates, "d"), points = view(tiles, "d", -1, tried.width * TILE)
    cdef size_t tile, candidate, count = points.rows * TILE
    cdef View held_weights = view(weights, "d", count), before = view(nearest, "d", count)
    cdef View after = view(distances, "d", tried.rows, count)
    cdef View totals = view(costs, "d", tried.rows, TILE)
    cdef double[TILE] squares
    costs[:] = 0
    with nogil:
        for tile in range(points.rows):
            for candidate in range(tried.rows):
                measure_tile(<pack*>(<double*>points.data + tile * points.width),
                             <double*>tried.data + candidate * tried.width, tried.width, squares)
                keep_nearer(squares, <double*>before.data + tile * TILE,
                            <double*>held_weights.data + tile * TILE,
                            <double*>after.data + candidate * count + tile * TILE,
                            <double*>totals.data + candidate * TILE)


cdef inline void measure_tile(const pack* tile, const double* centroid, size_t width,
                              double* squares) noexcept nogil:
    cdef pack[TILE] sums  # the first TILE / PACK of them, in registers
    cdef pack step
    cdef size_t axis
    cdef int part
    for part in range(TILE // PACK):
        step = tile[part] - centroid[0]
        sums[part] = step * step
    for axis in range(1, width):
        for part in range(TILE // PACK):
            step = tile[axis * (TILE // PACK) + part] - centroid[axis]
            sums[part] += step * step
    for part in range(TILE // PACK):
        (<pack*>squares)[part] = sums[part]


cdef inline void keep_nearer(double* squares, const double* before, const double* weights,
                             double* after, double* costs) noexcept nogil:
    cdef int lane
    for lane in range(TILE):
        squares[lane] = min(squares[lane], before[lane])
    for lane in range(TILE // PACK):
        (<pack*>after)[lane] = (<pack*>squares)[lane]
        (<pack*>costs)[lane] += (<pack*>squares)[lane] * (<const pack*>weights)[lane]
