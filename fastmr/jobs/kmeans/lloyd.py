"""The reduce side of k-means, and the loop around both: Lloyd's algorithm."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.blocks.rounds import BlockSet
from fastmr.jobs.kmeans import passes
from fastmr.jobs.kmeans.limbs import Floats, cut, means
from fastmr.jobs.kmeans.passes import Aim, Integers, Precision, aim_at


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
    converged = False
    while not converged and len(rounds) < max_iter:
        aim = aim_at(centroids, precision)
        shares = blocks.map_shares(passes.sum_clusters, aim, phase=f"round {len(rounds) + 1}")
        sizes, sums = map(_total, zip(*shares, strict=True))
        assigned = sizes.copy()
        reseeded = _reseed(blocks, aim, sizes, sums)
        updated = np.where(sizes[:, None], means(sums, sizes, precision.rounders), centroids)
        rounds.append(Round(assigned, _longest(updated - centroids)))
        centroids, converged = updated, rounds[-1].move <= threshold and not reseeded
    final = blocks.map_shares(passes.sum_inertia, aim_at(centroids, precision), phase="inertia")
    inertia = math.fsum(part for _, parts in final for part in parts)
    return Fit(centroids, _total([sizes for sizes, _ in final]), inertia, rounds, converged)


def _total(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return sum(arrays[1:], arrays[0].copy())


def _longest(steps: Floats) -> float:
    unit = float(np.abs(steps).max()) or 1  # or tiny steps would underflow when squared
    return unit * math.sqrt(((steps / unit) ** 2).sum(axis=1).max())


def _reseed(blocks: BlockSet, aim: Aim, sizes: Integers, sums: Floats) -> bool:
    """As scikit-learn does, hand the points farthest from their centroids to the empty clusters."""
    empty = np.flatnonzero(sizes == 0)
    if not len(empty):
        return False
    shares = blocks.map_shares(passes.rank_points, aim, len(empty), phase="reseed")
    farthest = passes.highest(shares, len(empty))
    moved = np.count_nonzero(farthest.distances)  # fewer, if the points are not k distinct ones
    limbs = cut(blocks.take(farthest.numbers[:moved]), aim.precision.rounders)
    np.subtract.at(sums, farthest.labels[:moved], limbs)
    np.subtract.at(sizes, farthest.labels[:moved], 1)
    sums[empty[:moved]], sizes[empty[:moved]] = limbs, 1
    return bool(moved)
