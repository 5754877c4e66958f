"""The map side of k-means: what workers do with their blocks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.base.system import load_simd
from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.share import Block, Share
from fastmr.blocks.tables import ArrayTable, Table
from fastmr.engine.run import Run
from fastmr.jobs.kmeans.precision import Floats, Precision, measures

Labels = NDArray[np.int32]
Integers = NDArray[np.int64]
# A round's costs in multiplications: a point's besides its scores; the driver's for each worker;
# and the driver's for each number of that worker's sums, from a thread and from a process.
_POINT_COST, _SHARE_COST, _THREAD_SUM_COST, _PROCESS_SUM_COST = 300, 7_500_000, 150, 2000
nearest = load_simd("fastmr._ext.kmeans.nearest_simd")


class Aim(NamedTuple):
    """What a round broadcasts."""

    centroids: Floats
    precision: Precision


def deal_out(run: Run, table: Table, k: int) -> BlockSet:
    """To as many workers as make a round shortest, since the driver hears them one at a time."""
    if not run.shares_scratch:  # the rows may need the memory and disks of all nodes
        return BlockSet(run, table)
    count, numbers = table.shape[0], k * table.shape[1]
    sum_cost = _THREAD_SUM_COST if isinstance(table, ArrayTable) else _PROCESS_SUM_COST
    workers = math.sqrt(count * (numbers + _POINT_COST) / (_SHARE_COST + sum_cost * numbers))
    return BlockSet(run, table, max(round(workers), 1))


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


def _top(priorities: Floats, count: int) -> Integers:
    """The places of the `count` highest, and of any that tie with those."""
    if len(priorities) <= count:
        return np.arange(len(priorities))
    return np.flatnonzero(priorities >= np.partition(priorities, -count)[-count])


def highest(parts: list[Ranked], count: int) -> Ranked:
    """By falling priority, and then by number."""
    numbers, labels, distances, priorities = map(np.concatenate, zip(*parts, strict=True))
    top = _top(priorities, count)
    order = top[np.lexsort((numbers[top], -priorities[top]))[:count]]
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
        chosen = chosen[_top(priorities[chosen], count)]
        labels = _labels(block)[chosen]
        parts.append(Ranked(block.start + chosen, labels, distances[chosen], priorities[chosen]))
        if sum(len(part.numbers) for part in parts) >= 2 * count:
            parts = [highest(parts, count)]
            bar = parts[0].priorities[-1]
    return highest(parts, count)
