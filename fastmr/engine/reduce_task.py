"""A reduce task: a range of keys from all runs in, a piece of a part out."""

from typing import NamedTuple

from fastmr._ext.serial.keys import load_key
from fastmr._ext.task.context import Context
from fastmr._ext.task.reducers import CompiledReducer, FunctionReducer, Grouper
from fastmr.conf import Conf
from fastmr.engine.merging import merge_range
from fastmr.engine.output.named import NamedOutputs, Outlet
from fastmr.engine.output.slots import Piece, writing
from fastmr.engine.parcel import Parcel
from fastmr.engine.plan import KeyLayout
from fastmr.engine.ranges import KeyRange
from fastmr.engine.tasks import Attempt, Report, ScratchFile, Task
from fastmr.engine.user_code import UserCode, open_reducer
from fastmr.errors import brief
from fastmr.formats.base import OutputFormat


class ReducePlan(NamedTuple):
    reducer: CompiledReducer | UserCode
    layout: KeyLayout
    output_format: OutputFormat
    named_format: OutputFormat
    conf: Conf


class Reduced(NamedTuple):
    report: Report
    pieces: list[Piece]


class ReduceTask(Task[Reduced]):
    """With `reuse`, a worker unpickles the plan once for all its tasks."""

    resumable = True

    def __init__(
        self,
        plan: Parcel[ReducePlan],
        runs: list[ScratchFile],
        keys: KeyRange,
        outlet: Outlet,
        reuse: bool,
        isolated: bool,
    ) -> None:
        self._plan, self._runs, self._keys, self._outlet = plan, runs, keys, outlet
        self._reuse, self.isolated, self.weight = reuse, isolated, keys.size

    def __str__(self) -> str:
        return f"the reduce of part {self._outlet.task.number}"

    def run(self, attempt: Attempt) -> Reduced:
        plan, report = self._plan.open(self._reuse), Report()
        task, slot, named_slot = self._outlet
        assert slot is not None
        pieces: list[Piece] = []
        with (
            writing(slot, plan.output_format, attempt, pieces) as writer,
            NamedOutputs(named_slot, plan.named_format, attempt, pieces) as named,
        ):
            memory = attempt.memory // 4
            context = Context(writer, plan.conf, report.user_counters, memory, attempt.scratch)
            context.task, context.open_named = task, named.open
            grouper = self._reduce(plan, context)
            context.close()
        report.counters.update(
            REDUCE_INPUT_GROUPS=grouper.groups - bool(self._keys.lower_within),
            REDUCE_INPUT_RECORDS=grouper.records,
            REDUCE_OUTPUT_RECORDS=context.records_written,
        )
        if isinstance(plan.reducer, UserCode):  # compiled ones may have keys in a form of their own
            heaviest = grouper.heaviest
            report.heaviest_keys = [(n, brief(load_key(key, hint))) for n, key, hint in heaviest]
        return Reduced(report, pieces)

    def _reduce(self, plan: ReducePlan, context: Context) -> Grouper:
        with open_reducer(plan.reducer, context, FunctionReducer) as reducer:
            grouper, layout = Grouper(reducer, context), plan.layout
            merge_range(self._runs, self._keys, layout.unordering(layout.unparting(grouper)))
            grouper.close()
        return grouper
