"""Commands as the engine's mappers and reducers."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from fastmr._ext.adapters.key_fields import KeyFields
from fastmr._ext.adapters.piped import LineCutter, PipeReducer, pipe_lines
from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import CompiledMapper, FunctionMapper
from fastmr._ext.text.lines import TextReader
from fastmr._ext.text.writer import TextWriter
from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.formats.base import InputFormat, Split
from fastmr.hadoop.java import java_text
from fastmr.hadoop.streaming.command import Command, Process


def separator(conf: Conf, name: str) -> bytes:
    return str(conf.get(name) or "\t").encode("utf-8", "surrogateescape")


class Dialect(NamedTuple):
    """How records are spelled for a command, and how its lines become records."""

    input_separator: bytes
    output_separator: bytes
    key_fields: int
    order: KeyFields | None  # of the keys, if they go on to the shuffle

    @classmethod
    def of(cls, side: str, conf: Conf, order: KeyFields | None) -> Dialect:
        key_fields = conf.get_int(name := f"stream.num.{side}.output.key.fields", 1)
        if not 1 <= key_fields < 1 << 31:
            raise UsageError(f"{name} should be a whole number from 1 up, not {key_fields}")
        return cls(
            separator(conf, f"stream.{side}.input.field.separator"),
            separator(conf, f"stream.{side}.output.field.separator"),
            key_fields,
            order,
        )

    def start(self, command: Command, context: Context, split: Split | None = None) -> Process:
        cutter = LineCutter(context, self.output_separator, self.key_fields, self.order)
        return Process(command, cutter, context, split)


def command_reducer(command: Command, dialect: Dialect) -> PipeReducer:
    return PipeReducer(partial(dialect.start, command), dialect.input_separator)


class CommandMapper(CompiledMapper):
    """A process for each split. Without a command, the input's pairs are the records."""

    def __init__(self, command: Command | None, dialect: Dialect, ignores_key: bool) -> None:
        self._command, self._dialect, self._ignores_key = command, dialect, ignores_key

    def map_split(self, split: Split, input_format: InputFormat, context: Context) -> int:
        if self._command is None:
            return self._map_identically(split, input_format, context)
        process = self._dialect.start(self._command, context, split)
        pairs = input_format.read(split)
        if self._ignores_key and isinstance(pairs, TextReader) and not pairs.blocks.delimiter:
            records = pipe_lines(pairs.blocks, process)
        else:
            records = self._pipe_pairs(pairs, process, context)
        process.close()
        return records

    def _pipe_pairs(self, pairs: Iterable[tuple[Any, Any]], process: Any, task: Context) -> int:
        writer = TextWriter(process, self._dialect.input_separator)
        lines = Context(writer, task.conf, {}, 0, task.scratch)
        for key, value in pairs:
            lines.write(None if self._ignores_key else java_text(key), java_text(value))
        lines.close()
        writer.close()
        return lines.records_written

    def _map_identically(self, split: Split, input_format: InputFormat, context: Context) -> int:
        cutter = LineCutter(context, b"\t", 1, self._dialect.order)

        def keep(key: object, value: object) -> None:
            cutter.put(_as_text(key), _as_text(value))

        return FunctionMapper(keep).map_split(split, input_format, context)


def _as_text(item: object) -> bytes:
    return java_text(item).encode("utf-8", "surrogateescape")
