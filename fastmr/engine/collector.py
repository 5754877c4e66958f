"""Wires up the stages between a mapper and its spills.

partition -> [combiner] -> [aggregate table] -> [order] -> [sort buffer] -> runs

Where the table is the only stage, the hash partitioner follows it, and so sees each key once.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.aggregate.stages import AggregateTable
from fastmr._ext.shuffle.buffer import SortBuffer
from fastmr._ext.shuffle.partition import Partitioner, PartitionStage
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.context import CombinerContext, Context
from fastmr._ext.task.reducers import CompiledReducer, FunctionCombiner, Grouper
from fastmr.engine.plan import Step
from fastmr.engine.spills import Spiller
from fastmr.engine.tasks import Attempt, Report, TaskId
from fastmr.engine.user_code import UserCode, open_reducer

# Beyond this a sort buffer gains nothing: fresh memory and cache misses cost more than a merge.
SORT_BUFFER_BYTES = 128 << 20

OpenSpill = Callable[[int], AbstractContextManager[Sink]]


@contextmanager
def collecting(
    step: Step, task: TaskId, attempt: Attempt, memory: int, spiller: Spiller, report: Report
) -> Iterator[Sink]:
    """The sink for map output. On exit, each stage is emptied into the next."""
    layout, counters = step.layout, report.counters
    aggregator = step.reducer if isinstance(step.reducer, Aggregator) else None
    sorts = aggregator is None or layout.is_reordered
    hashes = type(step.partitioner) is Partitioner and layout.width > 0
    hashes_late = hashes and not (sorts or step.combiner)
    share = memory // (sorts + (aggregator is not None) + (step.combiner is not None))
    with ExitStack() as stages:
        open_spill = _partitioned(step, spiller.open) if hashes_late else spiller.open
        if sorts:
            sink = layout.ordering(stages.enter_context(_sorting(share, open_spill)))
            open_spill = _into(sink)
        if aggregator:
            width = 0 if hashes_late else layout.width
            table = AggregateTable(aggregator.fresh(), share, open_spill, width, False)
            if hashes_late:
                table.order_by_part(Partitioner(), step.reducers)
            sink = stages.enter_context(_aggregating(table, counters))
        if isinstance(step.combiner, Aggregator):
            table = AggregateTable(step.combiner.fresh(), share, _into(sink), layout.width, True)
            sink = stages.enter_context(_aggregating(table, counters))
        elif step.combiner:
            settings = step.conf, report.user_counters, share // 4, attempt.scratch
            if isinstance(step.combiner, UserCode):
                context: Context = CombinerContext(sink, *settings, layout.width)
            else:  # a compiled one may write any key, as a Streaming command does
                context = Context(_partitioning(step, sink), *settings)
            context.task = task
            sink = stages.enter_context(_combining(step, step.combiner, context, counters))
        yield sink if hashes_late else _partitioning(step, sink)


def _partitioned(step: Step, open_spill: OpenSpill) -> OpenSpill:
    @contextmanager
    def open_partitioned(size: int) -> Iterator[Sink]:
        with open_spill(size) as run:
            yield _partitioning(step, run)

    return open_partitioned


def _partitioning(step: Step, sink: Sink) -> Sink:
    if not (step.partitioner and step.layout.width):
        return sink
    return PartitionStage(step.partitioner.fresh(), step.reducers, step.layout.width, sink)


def _into(sink: Sink) -> OpenSpill:
    return lambda size: nullcontext(sink)


@contextmanager
def _sorting(memory: int, open_spill: OpenSpill) -> Iterator[Sink]:
    buffer = SortBuffer(min(memory, SORT_BUFFER_BYTES), open_spill)
    yield buffer
    buffer.close()


@contextmanager
def _aggregating(table: AggregateTable, counters: Counter[str]) -> Iterator[Sink]:
    yield table
    table.close()
    counters["COMBINE_INPUT_RECORDS"] += table.records_in
    counters["COMBINE_OUTPUT_RECORDS"] += table.records_out


@contextmanager
def _combining(
    step: Step,
    combiner: CompiledReducer | UserCode,
    context: Context,
    counters: Counter[str],
) -> Iterator[Sink]:
    """A sort buffer that spills into the combiner, which so sees values as a reducer would."""

    @contextmanager
    def open_spill(size: int) -> Iterator[Sink]:
        with open_reducer(combiner, context, FunctionCombiner) as reducer:
            grouper = Grouper(reducer, context)
            # A Python combiner keeps its key, and with it the part.
            sink = grouper if isinstance(combiner, UserCode) else step.layout.unparting(grouper)
            yield step.layout.unordering(sink)
            grouper.close()
        context.close()
        counters["COMBINE_INPUT_RECORDS"] += grouper.records

    with _sorting(3 * context.memory, open_spill) as buffer:
        yield step.layout.ordering(buffer)
    counters["COMBINE_OUTPUT_RECORDS"] += context.records_written
