# Sums of coordinates that never round, so that neither order nor history can change them.
#
# Each coordinate is cut at fixed binary places into a few *limbs*, by `(x + rounder) - rounder`.
# They are so short that the sum of one limb over all points is exact in a float64. A point can so
# be added and taken away any number of times without drift, and workers' sums can be added in any
# order. A cluster's sums have the shape (limbs, width).
from cython cimport floating

from fastmr._ext.kmeans.exact cimport load_pack
from fastmr._ext.kmeans.floatvec cimport PACK, pack


cdef inline void add_point(const floating* point, size_t width, double sign,
                           const double* rounders, size_t limbs, double* sums) noexcept nogil:
    """Add or take away a point without rounding."""
    cdef pack rests, parts
    cdef double rest, part
    cdef size_t at = 0, limb
    while at + PACK <= width:
        rests = load_pack(point + at) * sign
        for limb in range(limbs):
            parts = (rests + rounders[limb]) - rounders[limb]
            (<pack*>(sums + limb * width + at))[0] += parts
            rests -= parts
        at += PACK
    while at < width:
        rest = point[at] * sign
        for limb in range(limbs):
            part = (rest + rounders[limb]) - rounders[limb]
            sums[limb * width + at] += part
            rest -= part
        at += 1


cdef inline double mean_of(const double* sums, size_t width, double count, const double* rounders,
                           size_t limbs) noexcept nogil:
    """Of the axis whose first limb is at `sums`. The mean of equal points is exactly that point."""
    cdef double part, total = 0, remainder = 0
    cdef size_t limb
    for limb in range(limbs):  # from the largest, so that limbs cancel before anything is rounded
        total += sums[limb * width]
    # What the estimate leaves of the sums corrects its two roundings.
    cdef double estimate = total / count, rest = estimate
    for limb in range(limbs):
        part = (rest + rounders[limb]) - rounders[limb] if limb + 1 < limbs else rest
        remainder += sums[limb * width] - part * count
        rest -= part
    return estimate + remainder / count
