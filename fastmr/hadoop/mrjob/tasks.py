"""One mapper, combiner or reducer of an MRJob, at work in a worker."""

import sys
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import IO, Any, NamedTuple

from fastmr._ext.adapters.codecs import Codec, JsonCodec, SumsWriter, TypedJsonCodec
from fastmr._ext.adapters.methods import MethodMapper
from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import CompiledMapper, FunctionMapper
from fastmr.errors import JobError, user_traceback
from fastmr.formats.base import InputFormat, Split
from fastmr.hadoop.mrjob.api import protocol
from fastmr.hadoop.mrjob.arguments import JobArguments
from fastmr.hadoop.mrjob.process import PROCESS
from fastmr.hadoop.mrjob.script import Script
from fastmr.hadoop.old_api import OldPartNames, task_variables

_KEYED = (
    protocol.BytesProtocol,
    protocol.JSONProtocol,
    protocol.PickleProtocol,
    protocol.ReprProtocol,
    protocol.TextProtocol,
)


class Stage(NamedTuple):
    """All that a worker needs to make the job again, for one role in one step."""

    script: Script
    class_name: str
    arguments: list[str]
    environment: dict[str, str]
    step: int
    role: str
    drivers_globals: dict[str, bytes]
    run_id: bytes


def _protocol_of(method: Callable[..., Any]) -> type:
    return type(getattr(method, "__self__", None))


def codecs(job: Any, step: int, role: str) -> tuple[Codec, Codec]:
    """For what a role reads, and for what it writes."""
    read, write = job.pick_protocols(step, role)
    reads_input, writes_output = job._ends(step, role)
    # Unless the job picks protocols itself, each role reads with the one that the last wrote with.
    are_matched = job.pick_protocols.__module__.startswith("fastmr.")

    def codec(kind: type, is_inside: bool) -> Codec:
        if kind is not protocol.JSONProtocol or not are_matched:
            return Codec(read, write, kind in _KEYED)
        is_typed = is_inside and not job.sort_values()
        return (TypedJsonCodec if is_typed else JsonCodec)(read, write, True)

    reads_inside = not (writes_output if role == "combiner" else reads_input)
    return codec(_protocol_of(read), reads_inside), codec(_protocol_of(write), not writes_output)


def _same_pair(key: Any, value: Any) -> list[tuple[Any, Any]]:
    return [(key, value)]


def _same_pairs(key: Any, values: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return ((key, value) for value in values)


class Task:
    """Calls `*_init` at once and `*_final` in `finish`; `method` is for the records between."""

    def __init__(self, stage: Stage, context: Context, split: Split | None = None) -> None:
        self.role, self._stage, self._context = stage.role, stage, context
        arguments = [f"--{stage.role}", f"--step-num={stage.step}", *stage.arguments]
        if split or context.task.kind == "r":  # a combiner runs in the middle of its mapper
            PROCESS.set_environment(task_variables(context, split) | stage.environment)
        try:
            self._class = self._find_class(arguments, is_fresh=split is not None)
            job = self._class(args=arguments)
            job._context = context
            self._step = job.steps()[stage.step]
            self.reader, self.writer = codecs(job, stage.step, stage.role)
            self.protocol = _protocol_of(job.pick_protocols(stage.step, stage.role)[0])
        except Exception as error:
            message = f"a task could not load {stage.script.path}\n{user_traceback(error)}"
            raise JobError(message) from None
        identity = _same_pair if stage.role == "mapper" else _same_pairs
        self.method: Callable[..., Any] = self._step[stage.role] or identity
        self._call(f"{self.role}_init")

    def _find_class(self, arguments: list[str], is_fresh: bool) -> Any:
        stage = self._stage
        if JobArguments.host:  # this is the driver's own process, as under -r inline
            module = sys.modules[stage.script.module]
        else:
            sys.argv = [stage.script.path, *arguments]
            owner = stage.run_id, stage.step, self._context.task
            module = PROCESS.module(stage.script, owner, is_fresh)
        return attrgetter(stage.class_name)(module)

    def finish(self) -> None:
        self._call(f"{self.role}_final")
        if self._stage.drivers_globals and self._context.task.number == 0:
            PROCESS.note_differences(self._class, self._stage.drivers_globals)

    def _call(self, name: str) -> None:
        try:
            if method := self._step[name]:
                self.writer.put_all(self._context, method())
        except JobError:
            raise
        except Exception as error:
            raise JobError(f"{name} failed\n{user_traceback(error)}") from None


class StageMapper(CompiledMapper):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def map_split(self, split: Split, input_format: InputFormat, context: Context) -> int:
        task = Task(self._stage, context, split)
        mapper = MethodMapper(task.method, task.reader, task.writer)
        function: Callable[..., None] = mapper.map_record
        if self._stage.step == 0:
            is_text = task.protocol is protocol.TextValueProtocol
            function = mapper.map_text if is_text else mapper.map_line
        latin_lines = protocol._latin_lines
        records = FunctionMapper(function, True).map_split(split, input_format, context)
        if self._stage.step == 0 and protocol._latin_lines > latin_lines:
            split.note(
                f"{split.name} is not UTF-8, and was read as Latin-1 as mrjob would; if it is "
                "UTF-16 or anything else, the output is wrong: name it with --encoding"
            )
        task.finish()
        return records


class SumsOutputFormat(OldPartNames):
    """JSONProtocol's lines, where Sum() has stood in for the last reducer."""

    concatenates = True

    def writer(self, stream: IO[bytes]) -> SumsWriter:
        return SumsWriter(stream)
