"""Takes one step through its phases: map, merge, reduce."""

from collections import Counter
from collections.abc import Sequence

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.aggregate.stages import AggregateReducer
from fastmr._ext.task.reducers import CompiledReducer
from fastmr.counters import ENGINE_COUNTERS, MAX_COUNTERS
from fastmr.engine.map_task import Mapped, MapPlan, MapTask, check_bad_records
from fastmr.engine.merging import as_sliced, narrow, slice_by_node
from fastmr.engine.output.destinations import Destination
from fastmr.engine.output.named import Outlet
from fastmr.engine.output.slots import Piece
from fastmr.engine.plan import AnyReducer, Source, Step
from fastmr.engine.ranges import cut_parts
from fastmr.engine.reduce_task import ReducePlan, ReduceTask
from fastmr.engine.run import Run
from fastmr.engine.spills import Spill
from fastmr.engine.splitting import share_out
from fastmr.engine.tasks import Report, TaskId
from fastmr.engine.user_code import UserCode
from fastmr.errors import JobError
from fastmr.formats.limited import Allowance, LimitedInputFormat
from fastmr.formats.typed import TypedOutputFormat

_USUAL_RANGE_BYTES = 16 << 20
_RANGE_BYTES_PER_RUN = 512 << 10  # each range has to open each run, and find its place there
_MAX_CLUSTER_RANGE_BYTES = 2 << 30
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
        self._run, self._destination = run, destination
        self._named, self._tag = named or destination, tag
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
        if any(piece.sections for piece in pieces):
            from fastmr.engine.output.schemas import unify_schemas

            pieces = unify_schemas(self._run, pieces, self._destination, self._named)
        if not isinstance(self._destination.format, TypedOutputFormat):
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
        spills, records = narrow(self._run, spills)
        self.counters["SPILLED_RECORDS"] += records
        return spills

    def reduce(self, spills: list[Spill]) -> list[Piece]:
        run, step = self._run, self._step
        has_state, isolated = _find_state(step.reducer)
        parts = cut_parts(step, spills, self._range_size(spills, has_state))
        ranges = [keys for part in parts for keys in part]
        outlets = [
            each for n, part in enumerate(parts) for each in self._outlets("r", n, len(part))
        ]
        if run.shares_scratch:
            inputs = [[spill.path for spill in spills]] * len(ranges)
        else:
            inputs, ranges = slice_by_node(run, spills, ranges), list(map(as_sliced, ranges))
        reducer = step.reducer
        reducer = AggregateReducer(reducer) if isinstance(reducer, Aggregator) else reducer
        formats = step.output_format, self._named.format
        plan = run.pack(ReducePlan(reducer, step.layout, *formats, step.conf))
        tasks = [
            ReduceTask(plan, *work, reuse=not has_state, isolated=isolated)
            for work in zip(inputs, ranges, outlets, strict=True)
        ]
        reduced = run.execute("reduce", tasks)
        if not run.shares_scratch:
            run.discard(path for paths in inputs for path in paths)
        for task in reduced:
            self._count(task.report)
        return [piece for task in reduced for piece in task.pieces]

    def _range_size(self, spills: list[Spill], has_state: bool) -> int | None:
        """None if each part must be one task."""
        run, workers = self._run, self._run.planning.workers
        if has_state or not (self._destination.may_divide and self._named.may_divide):
            run.history.idle_workers = max(run.history.idle_workers, workers - self._step.reducers)
            return None
        size = sum(spill.size for spill in spills)
        if not run.shares_scratch:  # each range costs a transfer from each node
            return min(size // (2 * workers) + 1, _MAX_CLUSTER_RANGE_BYTES)
        if workers == 1:
            return None
        even = min(size // (_RANGES_PER_WORKER * workers), _USUAL_RANGE_BYTES)
        worth_opening = min(len(spills) * _RANGE_BYTES_PER_RUN, size // (2 * workers))
        return min(max(even, worth_opening) + 1, run.planning.task_memory // 4)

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
