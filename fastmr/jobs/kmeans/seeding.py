"""Chooses the first centroids."""

import math
from contextlib import suppress

import numpy as np

from fastmr.blocks.loading import Loader, Reading
from fastmr.blocks.rounds import BlockSet
from fastmr.errors import FastmrError, JobError
from fastmr.jobs.kmeans import passes
from fastmr.jobs.kmeans.passes import Aim
from fastmr.jobs.kmeans.precision import Floats, Precision, check_coordinates, measures

type Random = np.random.Generator  # evaluated lazily, as it is slow to import
MAX_CLUSTERS = 1_000_000
_SAMPLE_PER_CLUSTER = 32
_MIN_SAMPLE_POINTS, _MIN_SAMPLE_NUMBERS = 8192, 1 << 18  # whichever is less


def read(loader: Loader, reading: Reading, k: int | None, width: int) -> Floats:
    """Given centroids: bare, as in an earlier result, or else laid out like the points."""
    bare = Reading(encoding=reading.encoding, errors=reading.errors)
    first, second = (reading, bare) if reading.needs_names else (bare, reading)
    start = None
    with suppress(FastmrError):
        start = loader.read_all(first) if first != second else None
    if start is None or start.shape[1] != width:
        start = loader.read_all(second)
    if start.shape != (k or len(start), width) or not 0 < len(start) <= MAX_CLUSTERS:
        raise JobError(
            f"init has {len(start):,} centroids of {start.shape[1]} coordinates; "
            f"expected {k or f'1 to {MAX_CLUSTERS:,}'} of {width}"
        )
    check_coordinates(start, "centroid")
    return start


def choose(method: str, blocks: BlockSet, k: int, random: Random, precision: Precision) -> Floats:
    if method == "random":
        return _random_points(blocks, k, random)
    return _plus_plus(blocks, k, random, precision)


def _random_points(blocks: BlockSet, count: int, random: Random) -> Floats:
    return blocks.take(random.choice(blocks.shape[0], count, replace=False))


def _plus_plus(blocks: BlockSet, k: int, random: Random, precision: Precision) -> Floats:
    """Greedy k-means++ on a weighted sample, which takes one pass over the points, not k.

    A uniform sample gives rough centroids. The real sample favours points far from those, so
    it has the small, remote clusters that a uniform one misses; its weights undo the favour.
    """
    count, width = blocks.shape
    size = max(_SAMPLE_PER_CLUSTER * k, min(_MIN_SAMPLE_POINTS, _MIN_SAMPLE_NUMBERS // width))
    trials = 2 * (2 + int(math.log(k)))
    if count <= size + size // 2:  # the sample would cost more than it saves
        return _greedy(blocks.take(np.arange(count)), np.ones(count), k, trials, random)[0]
    rough, cost = _greedy(_random_points(blocks, size, random), np.ones(size), k, 1, random)
    aim, floor = Aim(rough, precision), cost / size or math.ulp(0)
    sizes = sum(blocks.map_shares(passes.count_clusters, aim, phase="sample"))
    lottery = int(random.integers(1 << 62)), floor
    shares = blocks.map_shares(passes.rank_points, aim, size + 1, lottery, phase="sample")
    # Priority sampling (Duffield, Lund and Thorup): the first point left out sets the weights.
    numbers, labels, distances, priorities = passes.highest(shares, size + 1)
    weights = np.maximum(1, priorities[-1] / (distances[:-1] + floor))
    # Many outliers can crowd the rest out. Rough centroids stand in for the points that are missed.
    missed = np.maximum(0, sizes - np.bincount(labels[:-1], weights, k))
    sample = np.vstack([blocks.take(numbers[:-1]), rough])
    return _greedy(sample, np.append(weights, missed), k, trials, random)[0]


def _greedy(
    points: Floats, weights: Floats, k: int, trials: int, random: Random
) -> tuple[Floats, float]:
    """Each centroid is the best of `trials` points, drawn by their part in the inertia."""
    count, side = len(points), measures.TILE_POINTS
    padded = np.zeros((count + -count % side, points.shape[1]))
    padded[:count], weights = points, np.append(weights, np.zeros(len(padded) - count))
    tiles = np.ascontiguousarray(padded.reshape(-1, side, points.shape[1]).transpose(0, 2, 1))
    nearest, chances = np.full(len(padded), np.inf), weights
    distances, parts = np.empty((trials, len(padded))), np.empty((trials, side))
    chosen = []
    for _ in range(k):
        ladder = chances.cumsum()
        drawn = ladder.searchsorted(random.random(trials) * ladder[-1], "right")
        drawn = np.minimum(drawn, count - 1)
        measures.try_candidates(tiles, weights, nearest, points[drawn], distances, parts)
        costs = parts.sum(axis=1)
        best = costs.argmin()
        chosen.append(drawn[best])
        nearest = distances[best].copy()
        chances = nearest * weights
    return points[chosen], float(costs[best])
