"""The reduce side of k-means, and the loop around both: Lloyd's algorithm."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.blocks.rounds import BlockSet
from fastmr.jobs.kmeans import passes
from fastmr.jobs.kmeans.passes import Aim, Integers
from fastmr.jobs.kmeans.precision import Floats, Precision, measures


class Round(NamedTuple):
    sizes: Integers  # of the clusters, as the round assigned the points
    move: float  # the farthest that a centroid went


class Fit(NamedTuple):
    centroids: Floats
    sizes: Integers
    inertia: float
    rounds: list[Round]
    converged: bool


def lloyd(
    blocks: BlockSet, centroids: Floats, precision: Precision, max_iter: int, threshold: float
) -> Fit:
    rounds: list[Round] = []
    converged, rounders = False, precision.rounders
    while not converged and len(rounds) < max_iter:
        aim = Aim(centroids, precision)
        shares = blocks.map_shares(passes.sum_clusters, aim, phase=f"round {len(rounds) + 1}")
        sizes, sums = map(_total, zip(*shares, strict=True))
        assigned = sizes.copy()
        reseeded = _reseed(blocks, aim, sizes, sums)
        centroids = centroids.copy()
        rounds.append(Round(assigned, measures.move_to_means(centroids, sizes, sums, rounders)))
        converged = rounds[-1].move <= threshold and not reseeded
    final = blocks.map_shares(passes.sum_inertia, Aim(centroids, precision), phase="inertia")
    inertia = math.fsum(part for _, parts in final for part in parts)
    return Fit(centroids, _total([sizes for sizes, _ in final]), inertia, rounds, converged)


def _total(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    total = arrays[0].copy()
    for array in arrays[1:]:
        total += array
    return total


def _reseed(blocks: BlockSet, aim: Aim, sizes: Integers, sums: Floats) -> bool:
    """As scikit-learn does, hand the points farthest from their centroids to the empty clusters."""
    if np.count_nonzero(sizes) == len(sizes):
        return False
    empty = np.flatnonzero(sizes == 0)
    shares = blocks.map_shares(passes.rank_points, aim, len(empty), phase="reseed")
    farthest = passes.highest(shares, len(empty))
    moved = np.count_nonzero(farthest.distances)  # fewer, if the points are not k distinct ones
    points = blocks.take(farthest.numbers[:moved])
    for point, source, target in zip(points, farthest.labels, empty, strict=False):
        measures.move_point(point, sums[source], sums[target], aim.precision.rounders)
        sizes[source] -= 1
        sizes[target] += 1
    return bool(moved)
