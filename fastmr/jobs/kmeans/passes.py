"""The map side of k-means: what workers do with their blocks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.base.system import load_simd
from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.share import Block, Share
from fastmr.blocks.tables import Table
from fastmr.engine.run import Run
from fastmr.jobs.kmeans.precision import Floats, Precision, measures

Labels = NDArray[np.int32]
Integers = NDArray[np.int64]
# In multiplications: what a point costs besides its scores, and the least that is worth a worker.
_POINT_WORK, _SHARE_WORK = 300, 20_000_000
nearest = load_simd("fastmr._ext.kmeans.nearest_simd")


class Aim(NamedTuple):
    """What a round broadcasts."""

    centroids: Floats
    precision: Precision


def deal_out(run: Run, table: Table, k: int) -> BlockSet:
    count, width = table.shape
    return BlockSet(run, table, count * (width * k + _POINT_WORK) // _SHARE_WORK + 1)


class _Assignment:
    """A share's points by cluster, for the centroids that it saw last."""

    def __init__(self, aim: Aim) -> None:
        (k, width), (rounders, scale) = aim.centroids.shape, aim.precision
        self.sizes, self.sums = np.zeros(k, np.int64), np.zeros((k, len(rounders), width))
        self._clusters = nearest.Clusters(self.sizes, self.sums, rounders, width, scale)

    def update(self, share: Share, aim: Aim) -> None:
        if self._clusters.aim(aim.centroids):
            for block in share:
                margins = block.cached("margins", np.float32)
                self._clusters.assign(block.rows, _labels(block), margins)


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


def label_block(block: Block, aim: Aim) -> NDArray[np.unsignedinteger[Any]]:
    """In as few bytes as will do, since they all go to the driver."""
    _assigned(block.share, aim)
    return _labels(block).astype(np.min_scalar_type(len(aim.centroids) - 1))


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
