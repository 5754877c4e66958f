"""Takes one step through its phases: map, merge, reduce."""

import os
from collections import Counter
from collections.abc import Sequence

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr.counters import ENGINE_COUNTERS, MAX_COUNTERS
from fastmr.engine.map_task import Mapped, MapPlan, MapTask, check_bad_records
from fastmr.engine.output.destinations import Destination
from fastmr.engine.output.slots import Piece
from fastmr.engine.plan import AnyReducer, Source, Step
from fastmr.engine.ranges import cut_parts
from fastmr.engine.reduce_task import MergeTask, ReducePlan, ReduceTask
from fastmr.engine.run import Run
from fastmr.engine.spills import Spill
from fastmr.engine.splitting import share_out
from fastmr.engine.tasks import Report
from fastmr.engine.user_code import UserCode
from fastmr.errors import JobError

MAX_FAN_IN = 256
_BUDGET_PER_RUN = 2 << 20  # a run being merged keeps about a quarter of this resident
_MAX_RANGE_BYTES = 16 << 20
_RANGES_PER_WORKER = 8


class StepRunner:
    def __init__(self, run: Run, step: Step, destination: Destination) -> None:
        self._run, self._destination = run, destination
        self._step = step._replace(output_format=destination.format)
        self.counters = Counter(dict.fromkeys(ENGINE_COUNTERS, 0))

    def process(self, sources: Sequence[Source]) -> None:
        mapped = self.map(sources)
        pieces = [piece for task in mapped for piece in task.pieces]
        if self._step.reducers:
            spills = self.merge([spill for task in mapped for spill in task.spills])
            pieces += self.reduce(spills)
            _remove(spills)
        self.counters["BYTES_WRITTEN"] += sum(piece.size for piece in pieces)
        self._destination.gather(self._run, pieces)

    def map(self, sources: Sequence[Source]) -> list[Mapped]:
        run, step, limit = self._run, self._step, self._run.options.max_bad_records
        # A table combines best in one long task; otherwise more tasks even out the load.
        combines = step.combiner or isinstance(step.reducer, Aggregator)
        shares = share_out(sources, step.input_format, run.options, waves=1 if combines else 4)
        packed = [run.pack(share) for share in shares]  # first, so the plan has their classes
        readers = [
            (each.format or step.input_format, each.mapper or step.mapper) for each in sources
        ]
        plan = run.pack(MapPlan(step, readers, limit))
        tasks = []
        for number, share in enumerate(shares):
            slots = [] if step.reducers else self._destination.slots(run, f"part-m-{number:05}", 1)
            tasks.append(MapTask(plan, packed[number], share, slots[0] if slots else None))
        skipped = list(run.bad_records)

        def check(task: Mapped) -> None:
            skipped.extend(task.report.bad_records)
            check_bad_records(skipped, limit)

        mapped = run.execute("map", tasks, check)
        for task in mapped:
            self._count(task.report)
        return mapped

    def merge(self, spills: list[Spill]) -> list[Spill]:
        """Merge just enough neighbours that a reducer can read all the runs at once."""
        options = self._run.options
        fan_in = min(max(options.task_memory // _BUDGET_PER_RUN, 4), MAX_FAN_IN)
        while (excess := len(spills) - fan_in) > 0:
            size = min(fan_in, -(-excess // options.workers) + 1)
            count = min(-(-excess // (size - 1)), len(spills) // size)
            groups = [spills[size * number : size * (number + 1)] for number in range(count)]
            merged = self._run.execute("merge", [MergeTask(group) for group in groups])
            self.counters["SPILLED_RECORDS"] += sum(spill.records for spill in merged)
            _remove(spills[: size * count])
            spills = merged + spills[size * count :]
        return spills

    def reduce(self, spills: list[Spill]) -> list[Piece]:
        run, step = self._run, self._step
        has_state, isolated = _find_state(step.reducer)
        range_size = None
        if self._destination.may_divide and not has_state and run.options.workers > 1:
            even = sum(spill.size for spill in spills) // (run.options.workers * _RANGES_PER_WORKER)
            range_size = min(even + 1, run.options.task_memory // 4, _MAX_RANGE_BYTES)
        runs = [spill.path for spill in spills]
        plan = run.pack(ReducePlan(step.reducer, step.layout, step.output_format, step.conf, runs))
        tasks = []
        for number, ranges in enumerate(cut_parts(step, spills, range_size)):
            slots = self._destination.slots(run, f"part-r-{number:05}", len(ranges))
            for keys, slot in zip(ranges, slots, strict=True):
                tasks.append(ReduceTask(plan, keys, slot, has_state, isolated))
        reduced = run.execute("reduce", tasks)
        for task in reduced:
            self._count(task.report)
        return [piece for task in reduced for piece in task.pieces]

    def _count(self, report: Report) -> None:
        self.counters.update(report.counters)
        self.counters.update(report.user_counters)
        self._run.bad_records += report.bad_records
        if len(self.counters) > len(ENGINE_COUNTERS) + MAX_COUNTERS:
            raise JobError(f"a job may have at most {MAX_COUNTERS:,} counters")


def _find_state(reducer: AnyReducer) -> tuple[bool, bool]:
    """Whether a reducer keeps state between keys, and whether a module would keep it longer."""
    if not isinstance(reducer, UserCode):
        return getattr(reducer, "sees_whole_part", False), False
    from fastmr.engine.reach import Reach

    code = reducer.code
    reach = Reach(type(code) if reducer.has_lifecycle and not isinstance(code, type) else code)
    return reducer.has_lifecycle or reach.has_state, reach.has_state and reach.uses_modules


def _remove(spills: Sequence[Spill]) -> None:
    for spill in spills:
        os.remove(spill.path)
