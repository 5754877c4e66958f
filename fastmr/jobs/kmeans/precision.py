"""Checks the coordinates, and settles from their range how they are scored and added."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.base.system import load_simd
from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.share import Block
from fastmr.errors import JobError

Floats = NDArray[np.float64]
MAX_MAGNITUDE = 1e135  # keeps all sums of squared distances finite
_DOUBLE_BITS = 53
_LOWEST_BIT = -1074
measures = load_simd("fastmr._ext.kmeans.measures_simd")


class Precision(NamedTuple):
    rounders: Floats  # that cut coordinates into limbs; see ext/kmeans/limbs.pxd
    scale: float  # into float32, with room for sums of squares


def survey(blocks: BlockSet, start: Floats | None) -> Precision:
    """`start` is for centroids that may lie beyond the points."""
    ranges = list(blocks.stream(_magnitudes))
    least, most = min(low for low, _ in ranges), max(high for _, high in ranges)
    farthest = most if start is None else max(most, float(np.abs(start).max()))
    # Past 2^400 the float32 scores would tell apart what float64 lets underflow into a tie.
    scale = math.ldexp(1, min(48 - math.frexp(farthest)[1], 400))
    return Precision(_find_rounders(blocks.shape[0], least, most), scale)


def check_coordinates(rows: NDArray[Any], name: str, start: int = 0) -> None:
    if not measures.magnitudes(rows)[1] <= MAX_MAGNITUDE:
        row, axis = np.argwhere(~(np.abs(rows, dtype=np.float64) <= MAX_MAGNITUDE))[0]
        raise JobError(
            f"{name} {start + row + 1:,} has {rows[row, axis]} as coordinate {axis + 1}; "
            f"k-means needs finite numbers, of a magnitude up to {MAX_MAGNITUDE}"
        )


def _magnitudes(block: Block) -> tuple[float, float]:
    least, most = measures.magnitudes(block.rows)
    if not most <= MAX_MAGNITUDE:
        check_coordinates(block.rows, "point", block.start)
    return least, most


def _find_rounders(count: int, least: float, most: float) -> Floats:
    """For the sums of `count` numbers of those magnitudes."""
    bits = min(_DOUBLE_BITS - count.bit_length(), 50)
    top = math.frexp(most)[1]
    bottom = math.frexp(min(least, most))[1] - _DOUBLE_BITS
    places = [max(place - bits, _LOWEST_BIT) for place in range(top, bottom, -bits)]
    return np.array([math.ldexp(1.5, place + _DOUBLE_BITS - 1) for place in places])
