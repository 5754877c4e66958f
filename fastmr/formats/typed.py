"""Records in the engine's own encoding: between steps, and for results that are iterated.

These files may hold pickles, so they stay in the job's private scratch folder.
"""

from collections.abc import Iterable
from typing import IO, Any

from fastmr._ext.shuffle.records import Sink
from fastmr._ext.shuffle.runs import RunReader, RunWriter
from fastmr.formats.base import InputFormat, OutputFormat, Split


class TypedInputFormat(InputFormat):
    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return file.cut(size)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        reader = RunReader(split.path)
        reader.select(split.start, split.end)
        return reader


class TypedOutputFormat(OutputFormat):
    def writer(self, stream: IO[bytes]) -> Sink:
        return RunWriter(stream)

    def input_format(self) -> InputFormat:
        return TypedInputFormat()
