"""Averages a number for each name."""

from collections.abc import Iterable
from typing import IO, Any, Unpack

from fastmr._ext.aggregate.extremes import Max, Min
from fastmr._ext.aggregate.summary import Summary
from fastmr._ext.aggregate.sums import Count, Mean, TruncatedMean
from fastmr._ext.table.named import NamedReader
from fastmr._ext.table.writer import FieldsWriter
from fastmr.driver import AnyOutput
from fastmr.engine.options import RunOptions
from fastmr.formats.base import Split
from fastmr.formats.table import TableInputFormat
from fastmr.formats.text import TextOutputFormat
from fastmr.inputs import AnyInput
from fastmr.job import Job
from fastmr.result import Result


class ScoresInputFormat(TableInputFormat):
    """(name, number) for each row."""

    named = True

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        # Many small files are settled sooner by the tasks that read them.
        return [file] if file.size <= size else super().splits(file, size)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        layout = split.layout or self.settle(split)
        return NamedReader(self.lines(split), layout)


class StatsOutputFormat(TextOutputFormat):
    concatenates = True

    def writer(self, stream: IO[bytes]) -> FieldsWriter:
        return FieldsWriter(stream)


def average(
    input: AnyInput,
    output: AnyOutput = None,
    *,
    integer: bool = False,
    stats: bool = False,
    key: int | str | None = None,
    value: int | str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    reducers: int = 1,
    **options: Unpack[RunOptions],
) -> Result:
    """(name, mean) from lines that end in a number, or with `stats` (count, min, mean, max).

    `key` and `value` pick the columns of a wider table, by name or by number from 1; by default
    the first and the last. `integer` truncates the mean toward zero.
    """
    columns = None
    if key is not None or value is not None:
        columns = (1 if key is None else key, -1 if value is None else value)
    mean = TruncatedMean() if integer else Mean()
    job = Job(
        reducer=Summary(Count(), Min(), mean, Max()) if stats else mean,
        reducers=reducers,
        input_format=ScoresInputFormat(columns, separator, decimal, encoding, errors),
        output_format=StatsOutputFormat() if stats else TextOutputFormat(),
    )
    return job.run(input, output, **options)
