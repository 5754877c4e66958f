"""The tasks after the map: merging runs into fewer, and reducing a range of keys."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.aggregate.stages import AggregateReducer
from fastmr._ext.shuffle.merge import merge_runs
from fastmr._ext.shuffle.partition import UnpartitionStage
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.context import Context
from fastmr._ext.task.reducers import CompiledReducer, FunctionReducer, Grouper
from fastmr.conf import Conf
from fastmr.engine.output.slots import Piece, Slot, writing
from fastmr.engine.parcel import Parcel
from fastmr.engine.plan import AnyReducer, KeyLayout
from fastmr.engine.ranges import KeyRange
from fastmr.engine.spills import Spill, Spiller
from fastmr.engine.tasks import Attempt, Report, Task
from fastmr.engine.user_code import UserCode
from fastmr.formats.base import OutputFormat


class MergeTask(Task[Spill]):
    def __init__(self, spills: Sequence[Spill]) -> None:
        self._paths = [spill.path for spill in spills]
        self.weight = sum(spill.size for spill in spills)

    def __str__(self) -> str:
        return f"the merge of {len(self._paths)} runs"

    def run(self, attempt: Attempt) -> Spill:
        spiller = Spiller(attempt)
        with spiller.open(self.weight) as sink:
            merge_runs(self._paths, sink)
        return spiller.spills[0]


class ReducePlan(NamedTuple):
    reducer: AnyReducer
    layout: KeyLayout
    output_format: OutputFormat
    conf: Conf
    runs: list[str]


class Reduced(NamedTuple):
    report: Report
    pieces: list[Piece]


class ReduceTask(Task[Reduced]):
    def __init__(
        self, plan: Parcel[ReducePlan], keys: KeyRange, slot: Slot, has_state: bool, isolated: bool
    ) -> None:
        self._plan, self._keys, self._slot, self._has_state = plan, keys, slot, has_state
        self.weight, self.isolated = keys.size, isolated

    def __str__(self) -> str:
        return f"the reduce of {self._slot.part}"

    def run(self, attempt: Attempt) -> Reduced:
        plan, report = self._plan.open(reuse=not self._has_state), Report()
        pieces: list[Piece] = []
        with writing(self._slot, plan.output_format, attempt, pieces) as writer:
            memory = attempt.memory // 4
            context = Context(writer, plan.conf, report.user_counters, memory, attempt.scratch)
            with _opened(plan.reducer, context) as reducer:
                grouper = Grouper(reducer, context)
                width = plan.layout.width
                sink: Sink = UnpartitionStage(width, grouper) if width else grouper
                merge_runs(plan.runs, plan.layout.unordering(sink), *self._keys[:2])
                grouper.close()
            context.close()
        report.counters.update(
            REDUCE_INPUT_GROUPS=grouper.groups,
            REDUCE_INPUT_RECORDS=grouper.records,
            REDUCE_OUTPUT_RECORDS=context.records_written,
        )
        return Reduced(report, pieces)


@contextmanager
def _opened(reducer: AnyReducer, context: Context) -> Iterator[CompiledReducer]:
    if isinstance(reducer, UserCode):
        with reducer.running(context) as function:
            yield FunctionReducer(function, reducer.takes_context)
    else:
        yield AggregateReducer(reducer) if isinstance(reducer, Aggregator) else reducer.fresh()
