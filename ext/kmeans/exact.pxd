# The float64 arithmetic that defines the result. It rounds alike at every CPU level.
from cython cimport floating

from fastmr._ext.kmeans.floatvec cimport float_octet, octet, octet_sum, widen_octet


cdef inline octet load_octet(const floating* source) noexcept nogil:
    if floating is float:
        return widen_octet((<const float_octet*>source)[0])
    else:
        return (<const octet*>source)[0]


cdef inline double short_distance(const floating* point, const double* centroid,
                                  size_t width) noexcept nogil:
    cdef octet step, squares
    cdef double total = 0, gap
    cdef size_t at = 0
    if width >= 8:
        step = load_octet(point) - load_octet(centroid)
        squares, at = step * step, 8
        while at + 8 <= width:
            step = load_octet(point + at) - load_octet(centroid + at)
            squares += step * step
            at += 8
        total = octet_sum(squares)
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


cdef inline void add_point(const floating* point, size_t width, double sign,
                           const double* rounders, size_t limbs, double* sums) noexcept nogil:
    """Add or take away a point without rounding; see `fastmr.jobs.kmeans.limbs`."""
    cdef octet rests, parts
    cdef double rest, part
    cdef size_t at = 0, limb
    while at + 8 <= width:
        rests = load_octet(point + at) * sign
        for limb in range(limbs):
            parts = (rests + rounders[limb]) - rounders[limb]
            (<octet*>(sums + limb * width + at))[0] += parts
            rests -= parts
        at += 8
    while at < width:
        rest = point[at] * sign
        for limb in range(limbs):
            part = (rest + rounders[limb]) - rounders[limb]
            sums[limb * width + at] += part
            rest -= part
        at += 1
