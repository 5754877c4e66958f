"""The map side of k-means: what workers do with their blocks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.base.system import load_simd
from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.share import Block, Share
from fastmr.errors import JobError
from fastmr.jobs.kmeans.limbs import Floats, find_rounders

Labels = NDArray[np.int32]
Integers = NDArray[np.int64]
MAX_MAGNITUDE = 1e135  # keeps all sums of squared distances finite
nearest = load_simd("fastmr._ext.kmeans.nearest_simd")
measures = load_simd("fastmr._ext.kmeans.measures_simd")


class Precision(NamedTuple):
    """What the range of the points' magnitudes settles for all rounds."""

    rounders: Floats
    scale: float  # into float32, with room for sums of squares


class Aim(NamedTuple):
    """What a round broadcasts."""

    centroids: Floats
    origin: Floats
    precision: Precision


def survey(blocks: BlockSet, start: Floats | None) -> Precision:
    """Check every coordinate. `start` is for centroids that may lie beyond the points."""
    ranges = list(blocks.stream(_magnitudes))
    least, most = min(low for low, _ in ranges), max(high for _, high in ranges)
    farthest = most if start is None else max(most, float(np.abs(start).max()))
    # Past 2^400 the float32 scores would tell apart what float64 lets underflow into a tie.
    scale = math.ldexp(1, min(48 - math.frexp(farthest)[1], 400))
    return Precision(find_rounders(blocks.shape[0], least, most), scale)


def _magnitudes(block: Block) -> tuple[float, float]:
    least, most = measures.magnitudes(block.rows)
    if not most <= MAX_MAGNITUDE:
        check_coordinates(block.rows, "point", block.start)
    return least, most


def check_coordinates(rows: NDArray[Any], name: str, start: int = 0) -> None:
    for row, axis in np.argwhere(~(np.abs(rows, dtype=np.float64) <= MAX_MAGNITUDE))[:1]:
        raise JobError(
            f"{name} {start + row + 1:,} has {rows[row, axis]} as coordinate {axis + 1}; "
            f"k-means needs finite numbers, of a magnitude up to {MAX_MAGNITUDE}"
        )


def aim_at(centroids: Floats, precision: Precision) -> Aim:
    # A median, so that one far centroid does not cost all others their precision.
    some = np.sort(centroids[:: len(centroids) // 32 + 1], axis=0)
    return Aim(np.ascontiguousarray(centroids), some[len(some) // 2].copy(), precision)


class _Assignment:
    """A share's points by cluster, for the centroids that it saw last."""

    def __init__(self, aim: Aim) -> None:
        (k, width), (rounders, scale) = aim.centroids.shape, aim.precision
        self.sizes, self.sums = np.zeros(k, np.int64), np.zeros((k, len(rounders), width))
        self._clusters = nearest.Clusters(self.sizes, self.sums, rounders, width, scale)
        self._centroids: Floats | None = None

    def update(self, share: Share, aim: Aim) -> None:
        if self._centroids is not None and np.array_equal(self._centroids, aim.centroids):
            return
        self._clusters.aim(aim.centroids, aim.origin, self._wear(aim))
        for block in share:
            margins = block.cached("margins", np.float32)
            self._clusters.assign(block.rows, _labels(block), margins)
        self._centroids = aim.centroids

    def _wear(self, aim: Aim) -> NDArray[np.float32] | None:
        """A margin loses at most its own centroid's move, and the longest of another."""
        if self._centroids is None:
            return None
        steps = (aim.centroids - self._centroids) * aim.precision.scale
        moves = np.sqrt((steps * steps).sum(axis=1))
        second, first = np.sort(np.append(moves, 0))[-2:]
        wear = (moves + np.where(moves == first, second, first)) * (1 + 2**-20)  # rounded up
        return np.asarray(wear, np.float32)


def _labels(block: Block) -> Labels:
    return block.cached("labels", np.int32)


def _assigned(share: Share, aim: Aim) -> _Assignment:
    """Every pass starts here, so one on a new worker rebuilds what the old one knew."""
    # Out of the cache meanwhile, so that a failure leaves none that is half done.
    assignment: _Assignment = share.cache.pop("assignment", None) or _Assignment(aim)
    assignment.update(share, aim)
    share.cache["assignment"] = assignment
    return assignment


def _distances(block: Block, centroids: Floats) -> Floats:
    distances = np.empty(len(block.rows))
    measures.measure(block.rows, centroids, _labels(block), distances)
    return distances


def count_clusters(share: Share, aim: Aim) -> Integers:
    return _assigned(share, aim).sizes


def sum_clusters(share: Share, aim: Aim) -> tuple[Integers, Floats]:
    assignment = _assigned(share, aim)
    return assignment.sizes, assignment.sums


def sum_inertia(share: Share, aim: Aim) -> tuple[Integers, list[float]]:
    sizes = count_clusters(share, aim)
    return sizes, [float(_distances(block, aim.centroids).sum()) for block in share]


def label_block(block: Block, aim: Aim) -> Labels:
    _assigned(block.share, aim)
    return _labels(block).copy()


class Ranked(NamedTuple):
    """Points by their numbers, with their squared distances, and what they are ranked by."""

    numbers: Integers
    labels: Labels
    distances: Floats
    priorities: Floats


def highest(parts: list[Ranked], count: int) -> Ranked:
    """By falling priority, and then by number."""
    numbers, labels, distances, priorities = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((numbers, -priorities))[:count]
    return Ranked(numbers[order], labels[order], distances[order], priorities[order])


def rank_points(
    share: Share, aim: Aim, count: int, lottery: tuple[int, float] | None = None
) -> Ranked:
    """The `count` points that are farthest from their centroids.

    With a lottery (seed, floor), a priority sample instead, with chances of distance + floor.
    """
    _assigned(share, aim)
    parts: list[Ranked] = []
    bar = -1.0
    for block in share:
        priorities = distances = _distances(block, aim.centroids)
        if lottery:
            seed, floor = lottery
            draws = 1 - np.random.default_rng([seed, block.start]).random(len(distances))
            priorities = (distances + floor) / draws
        chosen = np.flatnonzero(priorities > bar)
        if len(chosen) > count:
            chosen = np.flatnonzero(priorities >= np.partition(priorities, -count)[-count])
        labels = _labels(block)[chosen]
        parts.append(Ranked(block.start + chosen, labels, distances[chosen], priorities[chosen]))
        if sum(len(part.numbers) for part in parts) >= 2 * count:
            parts = [highest(parts, count)]
            bar = parts[0].priorities[-1]
    return highest(parts, count)
