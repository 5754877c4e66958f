"""A map task: some splits in; sorted runs out, or for a map-only job a part."""

from collections.abc import Sequence
from typing import NamedTuple

from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import FunctionMapper
from fastmr.engine.collector import collecting
from fastmr.engine.output.named import NamedOutputs, Outlet
from fastmr.engine.output.slots import Piece, writing
from fastmr.engine.parcel import Parcel
from fastmr.engine.plan import AnyMapper, Step
from fastmr.engine.spills import Spill, Spiller
from fastmr.engine.splitting import Share
from fastmr.engine.tasks import Attempt, Report, Task
from fastmr.engine.user_code import UserCode
from fastmr.errors import FastmrError, JobError, RecordError, as_job_error
from fastmr.formats import storage
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.typed import TypedInputFormat

_FIXED_BYTES = 2 << 20  # the read, batch and write buffers
_MIN_BYTES = 64 << 10


class MapPlan(NamedTuple):
    step: Step
    readers: Sequence[tuple[InputFormat, AnyMapper]]  # for each source
    named_format: OutputFormat
    max_bad_records: int


class Mapped(NamedTuple):
    report: Report
    spills: list[Spill]
    pieces: list[Piece]


class MapTask(Task[Mapped]):
    resumable = True

    def __init__(
        self, plan: Parcel[MapPlan], packed: Parcel[Share], share: Share, outlet: Outlet
    ) -> None:
        self._plan, self._share, self._outlet = plan, packed, outlet
        self.weight = sum(split.end - split.start for _, split in share)
        self._name = f"the map of {share[0][1]}" + (f" to {share[-1][1]}" if share[1:] else "")

    def __str__(self) -> str:
        return self._name

    def run(self, attempt: Attempt) -> Mapped:
        # The plan last: a script's classes take their globals from the parcel that was opened last.
        share = self._share.open()
        plan, report, spiller = self._plan.open(), Report(), Spiller(attempt)
        memory = max(attempt.memory - _FIXED_BYTES, _MIN_BYTES)
        pieces: list[Piece] = []
        task, slot, named_slot = self._outlet
        if slot:
            output = writing(slot, plan.step.output_format, attempt, pieces)
        else:
            output = collecting(plan.step, task, attempt, memory - memory // 8, spiller, report)
        with output as sink, NamedOutputs(named_slot, plan.named_format, attempt, pieces) as named:
            counters = report.user_counters
            context = Context(sink, plan.step.conf, counters, memory // 8, attempt.scratch)
            context.task, context.open_named = task, named.open
            self._map(plan, share, context, attempt, report)
        for spill in spiller.spills:
            report.counters.update(
                SPILLED_RECORDS=spill.records, MAP_OUTPUT_MATERIALIZED_BYTES=spill.size
            )
        return Mapped(report, spiller.spills, pieces)

    def _map(
        self, plan: MapPlan, share: Share, context: Context, attempt: Attempt, report: Report
    ) -> None:
        def skip(error: RecordError) -> None:
            report.bad_records.append(error)
            check_bad_records(report.bad_records, plan.max_bad_records)

        for source, split in share:
            split.on_read = attempt.advance
            split.on_reject = skip if plan.max_bad_records else None
            context.path = split.name if split.path else None
            try:
                report.counters["MAP_INPUT_RECORDS"] += _map_split(
                    split, *plan.readers[source], context
                )
            except FastmrError:
                raise
            except Exception as error:
                raise JobError(f"while mapping {split}: {as_job_error(error)}") from None
            report.notes |= split.notes
            if split.path:
                storage.check_unchanged(split.path, split.size, split.stamp)
            if split.path and not isinstance(plan.readers[source][0], TypedInputFormat):
                report.counters["BYTES_READ"] += split.end - split.start
        context.close()
        report.counters["MAP_INPUT_RECORDS"] += len(report.bad_records)
        report.counters.update(
            BAD_RECORDS=len(report.bad_records),
            MAP_OUTPUT_RECORDS=context.records_written,
            MAP_OUTPUT_BYTES=context.bytes_written,
        )


def _map_split(split: Split, reader: InputFormat, mapper: AnyMapper, context: Context) -> int:
    if not isinstance(mapper, UserCode):
        return mapper.fresh().map_split(split, reader, context)
    with mapper.running(context) as function:
        return FunctionMapper(function, mapper.takes_context).map_split(split, reader, context)


def check_bad_records(errors: list[RecordError], limit: int) -> None:
    if len(errors) > limit:
        last = errors[limit]
        note = f"This is one bad record more than the {limit:,} that max_bad_records allows."
        raise RecordError(last.path, last.line, f"{last.reason}\n{note}") from None
