# The float64 arithmetic that defines the result. It rounds alike at every CPU level.
from cython cimport floating

from fastmr._ext.kmeans.floatvec cimport PACK, float_pack, pack, widen_pack


cdef inline pack load_pack(const floating* source) noexcept nogil:
    if floating is float:
        return widen_pack((<const float_pack*>source)[0])
    else:
        return (<const pack*>source)[0]


cdef inline double distance_by_eights(const floating* point, const double* centroid,
                                      size_t width) noexcept nogil:
    """Eight running sums, in however many registers that takes."""
    cdef pack[8] squares
    cdef pack step
    cdef double[8] sums
    cdef size_t at = 8
    cdef int part
    for part in range(8 // PACK):
        step = load_pack(point + part * PACK) - load_pack(centroid + part * PACK)
        squares[part] = step * step
    while at + 8 <= width:
        for part in range(8 // PACK):
            step = load_pack(point + at + part * PACK) - load_pack(centroid + at + part * PACK)
            squares[part] += step * step
        at += 8
    for part in range(8 // PACK):
        (<pack*>sums)[part] = squares[part]
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))


cdef inline double short_distance(const floating* point, const double* centroid,
                                  size_t width) noexcept nogil:
    cdef size_t at = width // 8 * 8
    cdef double gap, total = distance_by_eights(point, centroid, width) if at else 0
    while at < width:
        gap = point[at] - centroid[at]
        total += gap * gap
        at += 1
    return total


cdef inline double long_distance(const floating* point, const double* centroid,
                                 size_t width) noexcept nogil:
    cdef size_t half = width // 16 * 8
    if width <= 128:
        return short_distance(point, centroid, width)
    return (long_distance(point, centroid, half)
            + long_distance(point + half, centroid + half, width - half))


cdef inline double squared_distance(const floating* point, const double* centroid,
                                    size_t width) noexcept nogil:
    """Added pairwise as NumPy adds `((point - centroid) ** 2).sum()`, so that ties agree."""
    if width <= 128:
        return short_distance(point, centroid, width)
    return long_distance(point, centroid, width)
