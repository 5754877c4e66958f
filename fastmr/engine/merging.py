"""Merges between the map and the reduce. Only neighbouring runs merge, so values keep order."""

from collections.abc import Sequence
from itertools import groupby

from fastmr._ext.shuffle.merge import merge_runs
from fastmr._ext.shuffle.records import Sink
from fastmr.engine.ranges import KeyRange
from fastmr.engine.run import Run
from fastmr.engine.spills import Spill, Spiller
from fastmr.engine.tasks import Attempt, ScratchFile, Task

MAX_FAN_IN = 256
_BUDGET_PER_RUN = 2 << 20  # a run being merged keeps about a quarter of this resident


def merge_range(runs: Sequence[str], keys: KeyRange, sink: Sink) -> None:
    merge_runs(runs, sink, keys.lower, keys.upper, keys.lower_within, keys.upper_within)


class MergeTask(Task[Spill]):
    resumable = True

    def __init__(self, spills: Sequence[Spill]) -> None:
        self._runs = [spill.path for spill in spills]
        self.weight, self.beside = sum(spill.size for spill in spills), self._runs[0]

    def __str__(self) -> str:
        return f"the merge of {len(self._runs)} runs"

    def run(self, attempt: Attempt) -> Spill:
        spiller = Spiller(attempt)
        with spiller.open(self.weight) as sink:
            merge_runs(self._runs, sink)
        return spiller.spills[0]


class SliceTask(Task[list[ScratchFile]]):
    """Merges a node's runs into one for each range of keys."""

    def __init__(self, spills: Sequence[Spill], ranges: Sequence[KeyRange], weight: int) -> None:
        self._runs, self._ranges = [spill.path for spill in spills], ranges
        self.weight, self.beside = weight, self._runs[0]

    def __str__(self) -> str:
        return f"the slicing of {len(self._runs)} runs"

    def run(self, attempt: Attempt) -> list[ScratchFile]:
        spiller = Spiller(attempt)
        for keys in self._ranges:
            with spiller.open(keys.size) as sink:
                merge_range(self._runs, keys, sink)
        return [spill.path for spill in spiller.spills]


def _stretches(run: Run, spills: Sequence[Spill]) -> list[list[Spill]]:
    """Neighbours that lie on one node; off a cluster, all of them."""
    return [list(group) for _, group in groupby(spills, lambda each: run.origin_of(each.path))]


def narrow(run: Run, spills: list[Spill]) -> tuple[list[Spill], int]:
    """Merge just enough that a task can read a node's runs at once; count the records moved."""
    fan_in = min(max(run.planning.task_memory // _BUDGET_PER_RUN, 4), MAX_FAN_IN)
    records = 0
    while True:
        stretches = _stretches(run, spills)
        workers = max(run.planning.workers // max(len(stretches), 1), 1)
        groups = [group for each in stretches for group in _groups(each, fan_in, workers)]
        merging = [group for group in groups if len(group) > 1]
        if not merging:
            return spills, records
        merged = run.execute("merge", [MergeTask(group) for group in merging])
        run.discard(spill.path for group in merging for spill in group)
        records += sum(spill.records for spill in merged)
        merged.reverse()
        spills = [merged.pop() if len(group) > 1 else group[0] for group in groups]


def _groups(spills: list[Spill], fan_in: int, workers: int) -> list[list[Spill]]:
    """The first few in groups to merge, one for each worker if that is enough; the rest alone."""
    excess = max(len(spills) - fan_in, 0)
    size = min(fan_in, max(-(-excess // workers), 1) + 1)
    count = min(-(-excess // (size - 1)), len(spills) // size)
    groups = [spills[size * number : size * (number + 1)] for number in range(count)]
    return groups + [[spill] for spill in spills[size * count :]]


def slice_by_node(
    run: Run, spills: Sequence[Spill], ranges: Sequence[KeyRange]
) -> list[list[ScratchFile]]:
    """For each range, one run from each node, however many map tasks there were."""
    stretches, tasks, first = _stretches(run, spills), [], 0
    step = -(-len(ranges) * len(stretches) // run.planning.workers) or 1
    for stretch in stretches:
        local = [_in_stretch(keys, first) for keys in ranges]
        first += len(stretch)
        for start in range(0, len(ranges), step):
            some = local[start : start + step]
            tasks.append(SliceTask(stretch, some, sum(k.size for k in some) // len(stretches)))
    slices = [path for made in run.execute("gather", tasks) for path in made]
    return [slices[number :: len(ranges)] for number in range(len(ranges))]


def _in_stretch(keys: KeyRange, first: int) -> KeyRange:
    """The same range, for runs that are numbered from `first`."""
    lower, upper = (
        (within[0] - first, within[1]) if within else ()
        for within in (keys.lower_within, keys.upper_within)
    )
    return keys._replace(lower_within=lower, upper_within=upper)


def as_sliced(keys: KeyRange) -> KeyRange:
    """All of a range's slices. If it starts among one key's records, it still says so."""
    return KeyRange(b"", None, keys.size, (0, 0) if keys.lower_within else ())
