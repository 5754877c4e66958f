"""Takes one step through its phases: map, merge, reduce."""

from collections import Counter
from collections.abc import Sequence

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.aggregate.stages import AggregateReducer
from fastmr._ext.task.reducers import CompiledReducer
from fastmr.counters import ENGINE_COUNTERS, MAX_COUNTERS
from fastmr.engine.map_task import Mapped, MapPlan, MapTask, check_bad_records
from fastmr.engine.output.destinations import Destination
from fastmr.engine.output.named import Outlet
from fastmr.engine.output.slots import Piece
from fastmr.engine.plan import AnyReducer, Source, Step
from fastmr.engine.ranges import cut_parts
from fastmr.engine.reduce_task import MergeTask, ReducePlan, ReduceTask
from fastmr.engine.run import Run
from fastmr.engine.spills import Spill
from fastmr.engine.splitting import share_out
from fastmr.engine.tasks import Report, TaskId
from fastmr.engine.user_code import UserCode
from fastmr.errors import JobError
from fastmr.formats.limited import Allowance, LimitedInputFormat

MAX_FAN_IN = 256
_BUDGET_PER_RUN = 2 << 20  # a run being merged keeps about a quarter of this resident
_MAX_RANGE_BYTES = 16 << 20
_RANGES_PER_WORKER = 8


class StepRunner:
    """Named outputs go to `named`, with `tag` in their file names; by default beside the parts."""

    def __init__(
        self,
        run: Run,
        step: Step,
        destination: Destination,
        named: Destination | None = None,
        tag: str = "",
    ) -> None:
        self._run, self._destination, self._named, self._tag = (
            run,
            destination,
            named or destination,
            tag,
        )
        self._step = step._replace(output_format=destination.format)
        self.counters = Counter(dict.fromkeys(ENGINE_COUNTERS, 0))

    def process(self, sources: Sequence[Source], limit: int | None = None) -> None:
        """`limit` reads only so many input records."""
        mapped = self.map(sources, limit)
        pieces = [piece for task in mapped for piece in task.pieces]
        if self._step.reducers:
            spills = self.merge([spill for task in mapped for spill in task.spills])
            pieces += self.reduce(spills)
            self._run.discard(spill.path for spill in spills)
        self.counters["BYTES_WRITTEN"] += sum(piece.size for piece in pieces)
        self._destination.gather(self._run, [piece for piece in pieces if not piece.name])
        if named := [piece for piece in pieces if piece.name]:
            self._named.gather(self._run, named)

    def map(self, sources: Sequence[Source], limit: int | None = None) -> list[Mapped]:
        run, step, tolerated = self._run, self._step, self._run.options.max_bad_records
        # Long tasks combine best and reuse their memory; more of them even out slow user code.
        combines = step.combiner or isinstance(step.reducer, Aggregator)
        waves = 4 if isinstance(step.mapper, UserCode) and not combines else 1
        shares = share_out(sources, step.input_format, run.planning, waves)
        formats = [source.format or step.input_format for source in sources]
        if limit is not None:
            allowance = Allowance(limit)
            formats = [LimitedInputFormat(inner, allowance) for inner in formats]
            shares = [[split for share in shares for split in share]] if shares else []
        packed = [run.pack(share) for share in shares]  # first, so the plan has their classes
        readers = list(zip(formats, [each.mapper or step.mapper for each in sources], strict=True))
        plan = run.pack(MapPlan(_map_side(step), readers, self._named.format, tolerated))
        tasks = [
            MapTask(
                plan, packed[number], share, *self._outlets("m", number, int(not step.reducers))
            )
            for number, share in enumerate(shares)
        ]
        skipped = list(run.bad_records)

        def check(task: Mapped) -> None:
            skipped.extend(task.report.bad_records)
            check_bad_records(skipped, tolerated)

        mapped = run.execute("map", tasks, check)
        for task in mapped:
            self._count(task.report)
        return mapped

    def _outlets(self, kind: str, number: int, pieces: int) -> list[Outlet]:
        """One for each piece of a part; for no pieces, one into the shuffle."""
        run, task, named = self._run, TaskId(kind, number), None
        if self._named.takes_named:
            [named] = self._named.slots(run, f"{self._tag}-{kind}-{number:05}", 1)
        if not pieces:
            return [Outlet(task, None, named)]
        slots = self._destination.slots(run, self._destination.format.part_name(*task), pieces)
        return [Outlet(task, slot, named) for slot in slots]

    def merge(self, spills: list[Spill]) -> list[Spill]:
        """Merge just enough neighbours that a reducer can read all the runs at once."""
        options = self._run.planning
        fan_in = min(max(options.task_memory // _BUDGET_PER_RUN, 4), MAX_FAN_IN)
        while (excess := len(spills) - fan_in) > 0:
            size = min(fan_in, -(-excess // options.workers) + 1)
            count = min(-(-excess // (size - 1)), len(spills) // size)
            groups = [spills[size * number : size * (number + 1)] for number in range(count)]
            merged = self._run.execute("merge", [MergeTask(group) for group in groups])
            self.counters["SPILLED_RECORDS"] += sum(spill.records for spill in merged)
            self._run.discard(spill.path for group in groups for spill in group)
            spills = merged + spills[size * count :]
        return spills

    def reduce(self, spills: list[Spill]) -> list[Piece]:
        run, step = self._run, self._step
        has_state, isolated = _find_state(step.reducer)
        workers, range_size = run.planning.workers, None
        if has_state or not (self._destination.may_divide and self._named.may_divide):
            run.history.idle_workers = max(run.history.idle_workers, workers - step.reducers)
        elif workers > 1:
            even = sum(spill.size for spill in spills) // (workers * _RANGES_PER_WORKER)
            range_size = min(even + 1, run.planning.task_memory // 4, _MAX_RANGE_BYTES)
        reducer = step.reducer
        reducer = AggregateReducer(reducer) if isinstance(reducer, Aggregator) else reducer
        formats = step.output_format, self._named.format
        plan = run.pack(ReducePlan(reducer, step.layout, *formats, step.conf))
        runs, tasks = [spill.path for spill in spills], []
        for number, ranges in enumerate(cut_parts(step, spills, range_size)):
            for keys, outlet in zip(ranges, self._outlets("r", number, len(ranges)), strict=True):
                tasks.append(ReduceTask(plan, runs, keys, outlet, reuse=not has_state))
                tasks[-1].isolated = isolated
        reduced = run.execute("reduce", tasks)
        for task in reduced:
            self._count(task.report)
        return [piece for task in reduced for piece in task.pieces]

    def _count(self, report: Report) -> None:
        self.counters.update(report.counters)
        self.counters.update(report.user_counters)
        self._run.bad_records += report.bad_records
        self._run.notes |= report.notes
        self._run.history.weigh(report.heaviest_keys)
        if len(self.counters) > len(ENGINE_COUNTERS) + MAX_COUNTERS:
            raise JobError(f"a job may have at most {MAX_COUNTERS:,} counters")


def _map_side(step: Step) -> Step:
    """Without a reducer that map tasks have no use for, and which may be large."""
    return step._replace(reducer=CompiledReducer()) if isinstance(step.reducer, UserCode) else step


def _find_state(reducer: AnyReducer) -> tuple[bool, bool]:
    """Whether a reducer keeps state between keys, and whether a module would keep it longer."""
    if not isinstance(reducer, UserCode):
        return getattr(reducer, "sees_whole_part", False), False
    from fastmr.engine.reach import Reach

    code = reducer.code
    reach = Reach(type(code) if reducer.has_lifecycle and not isinstance(code, type) else code)
    return reducer.has_lifecycle or reach.has_state, reach.has_state and reach.uses_modules
