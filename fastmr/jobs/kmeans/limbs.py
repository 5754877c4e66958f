"""Sums of coordinates that never round, so that neither order nor history can change them.

Each coordinate is cut at fixed binary places into a few *limbs*. They are so short that the sum
of one limb over all points is exact in a float64. A point can so be added and taken away any
number of times without drift, and workers' sums can be added in any order.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_PRECISION = 53
_LOWEST_BIT = -1074


def find_rounders(count: int, least: float, most: float) -> Floats:
    """For `count` numbers of those magnitudes: `(x + rounder) - rounder` cuts off each limb."""
    bits = min(_PRECISION - count.bit_length(), 50)
    top = math.frexp(most)[1]
    bottom = math.frexp(min(least, most))[1] - _PRECISION
    places = [max(place - bits, _LOWEST_BIT) for place in range(top, bottom, -bits)]
    return np.array([math.ldexp(1.5, place + _PRECISION - 1) for place in places])


def cut(points: Floats, rounders: Floats) -> Floats:
    """Of shape (points, limbs, width). The last limb has all that the others leave."""
    limbs = np.empty((len(points), len(rounders), points.shape[1]))
    for limb, rounder in enumerate(rounders[:-1]):
        limbs[:, limb] = (points + rounder) - rounder
        points = points - limbs[:, limb]
    limbs[:, -1] = points
    return limbs


def means(sums: Floats, sizes: NDArray[np.int64], rounders: Floats) -> Floats:
    """From sums of shape (k, limbs, width). The mean of equal points is exactly that point."""
    counts = np.maximum(sizes, 1)[:, None].astype(np.float64)
    estimate: Floats = _join(sums) / counts
    # What the estimate leaves of the sums corrects its two roundings.
    return estimate + _join(sums - cut(estimate, rounders) * counts[:, None]) / counts


def _join(limbs: Floats) -> Floats:
    """From the largest down, so that limbs cancel before anything is rounded."""
    total = limbs[:, 0].copy()
    for limb in range(1, limbs.shape[1]):
        total += limbs[:, limb]
    return total
