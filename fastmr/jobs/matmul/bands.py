"""Cuts the product's rows into parts, and the parts into bands of about equal work."""

from bisect import bisect_right
from itertools import pairwise

from fastmr.engine.parcel import Parcel
from fastmr.engine.run import Run
from fastmr.jobs.matmul.join import Join
from fastmr.jobs.matmul.matrix import LAST_INDEX, Band, Matrix
from fastmr.jobs.matmul.tasks import WeighTask

Part = dict[Band, int]  # each band with its cost, which counts in cells written

_MIN_COST = 1 << 14
_MAX_COST = 1 << 19  # its text is still in the cache when it is written out
_BYTES_PER_COST = 96  # a line of text, in the third of a task's memory that buffers it


def plan_parts(
    run: Run, left: Matrix, join: Join, packed: Parcel[Join], rows: int, count: int
) -> list[Part]:
    """Part p has the p-th of `count` even ranges of `rows`, whatever the workers and memory."""
    blocks = left.blocks if join.right.cells else []
    weighed = run.execute("weigh", [WeighTask(packed, block, _MIN_COST) for block in blocks])
    stretches = [stretch for block in weighed for stretch in block]
    size = _band_cost(run, join, sum(cost for _, cost in stretches))
    starts = [0, *(rows * part // count + 1 for part in range(1, count))]
    costs = [{start: 0} for start in starts]  # for each part, its bands by their first rows
    for row, cost in stretches:
        part = costs[bisect_right(starts, row) - 1]
        latest = next(reversed(part))
        start = row if part[latest] + cost // 2 > size else latest
        part[start] = part.get(start, 0) + cost
    return [
        {Band(first, after - 1): part[first] for first, after in pairwise([*part, end])}
        for part, end in zip(costs, [*starts[1:], LAST_INDEX + 1], strict=True)
    ]


def _band_cost(run: Run, join: Join, total: int) -> int:
    workers, buffered = run.planning.workers, run.planning.task_memory // _BYTES_PER_COST
    if join.is_resident and not join.is_tiled:
        return max(_MIN_COST, min(total // (8 * workers), _MAX_COST, buffered))
    even = total // workers + _MIN_COST  # as each band reads all of the right operand
    return max(_MIN_COST, min(even, buffered)) if join.picks_rows and not join.is_tiled else even
