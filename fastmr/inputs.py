"""Turns all that a job accepts as input into sources for the engine."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import IO, Any

from fastmr._ext.task.mappers import CompiledMapper, FunctionMapper
from fastmr.engine.plan import AnyMapper, Source
from fastmr.engine.run import Run
from fastmr.engine.scratch import naming_full_disk, unique_name
from fastmr.engine.tasks import ScratchFile
from fastmr.engine.user_code import UserCode
from fastmr.errors import UsageError, brief
from fastmr.formats.base import InputFormat, Split
from fastmr.formats.memory import Records
from fastmr.formats.storage import Entry, list_files, locate
from fastmr.result import Result

type AnyInput = str | os.PathLike[str] | Input | Records | Result | Sequence[AnyInput]


class Input:
    """An input with a format or a mapper of its own, as each side of a join needs."""

    def __init__(self, path: AnyInput, format: InputFormat | None = None, mapper: Any = None):
        self.path = path
        self.format = None if format is None else as_instance(format, InputFormat, "format")
        self.mapper = None if mapper is None else as_mapper(mapper)


def as_instance(value: Any, base: type, name: str) -> Any:
    """An instance of `base`, from one or from a class that needs no arguments."""
    instance = value() if isinstance(value, type) and issubclass(value, base) else value
    if not isinstance(instance, base):
        raise UsageError(f"{name} should be a fastmr.{base.__name__}, not {brief(value)}")
    return instance


def as_mapper(mapper: Any) -> AnyMapper:
    if mapper is None:
        return FunctionMapper()
    if hasattr(mapper, "map_batch"):
        from fastmr.batches import BatchRunner

        return BatchRunner(mapper)
    return mapper if isinstance(mapper, CompiledMapper) else UserCode(mapper, "mapper")


def find_sources(input: AnyInput, run: Run) -> list[Source]:
    if isinstance(input, str | os.PathLike):
        if os.fspath(input) == "-":
            splits = [_spool(sys.stdin.buffer, "<stdin>", run)]
        else:
            location = locate(input, run.options.conf)  # as text, it has no credential
            splits = [_as_split(file, run) for file in list_files(location)]
            if not splits:
                run.notes[f"{location} has no files, but for any that start with _ or ."] = None
        for split in splits:
            split.notes = run.notes
        return [Source(splits)]
    if isinstance(input, Input):
        return [
            Source(files, _either(reader, input.format), mapper or input.mapper)
            for files, reader, mapper in find_sources(input.path, run)
        ]
    if isinstance(input, Records):
        return [Source([input.file()], input)]
    if isinstance(input, Result):
        run.classes.update(input.classes)
        return [input.source()]
    if hasattr(input, "__arrow_c_stream__"):
        from fastmr.formats.arrow import arrow_source

        splits, reader = arrow_source(input, run.scratch.path)
        for split in splits:
            split.path = ScratchFile(split.path)
        return [Source(splits, reader)]
    if isinstance(input, list | tuple):
        return [source for item in input for source in find_sources(item, run)]
    raise UsageError(
        f"{brief(input)} is not an input: give a path, a list of them, fastmr.Input, "
        "fastmr.Records for pairs in memory, or a job's result"
    )


def _either(own: InputFormat | None, given: InputFormat | None) -> InputFormat | None:
    if own and given:
        raise UsageError("this input has a format already, and cannot take another")
    return own or given


def _as_split(file: Entry, run: Run) -> Split:
    if file.kind != "file" and file.store.is_local:
        with open(file.path, "rb") as stream:
            return _spool(stream, file.path, run)
    path: str = file
    if file.store.is_local:  # tasks may work in another folder
        path = file.path if file.path.startswith("/") else os.path.join(os.getcwd(), file.path)
    split = Split(path, file.size, str(file))
    split.stamp = file.modified, file.version
    return split


def _spool(stream: IO[bytes], name: str, run: Run) -> Split:
    """Copy what can be read only once, so that it can be split and a task retried."""
    path = os.path.join(run.scratch.path, unique_name("input-") + os.path.splitext(name)[1])
    with naming_full_disk(path), open(path, "xb") as copy:
        shutil.copyfileobj(stream, copy, 1 << 20)
        return Split(ScratchFile(path), copy.tell(), name)
