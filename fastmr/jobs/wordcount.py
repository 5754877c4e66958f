"""Counts words."""

import re
from typing import Unpack

from fastmr._ext.aggregate.sums import Sum
from fastmr._ext.jobs.words import WordMapper
from fastmr.driver import AnyOutput
from fastmr.engine.options import RunOptions, whole_number
from fastmr.errors import UsageError
from fastmr.formats.text import TextInputFormat
from fastmr.inputs import AnyInput
from fastmr.job import Job
from fastmr.result import Result


def word_options(
    lower: bool, min_length: int, match: str | re.Pattern[str] | None
) -> tuple[bool, int, re.Pattern[str] | None]:
    """The checked arguments of a WordMapper."""
    try:
        pattern = None if match is None else re.compile(match)
    except re.error as error:
        raise UsageError(f"match is not a valid regular expression: {error}") from None
    return lower, whole_number(min_length, "min_length", 0), pattern


def wordcount(
    input: AnyInput,
    output: AnyOutput = None,
    *,
    lower: bool = False,
    min_length: int = 0,
    match: str | re.Pattern[str] | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    reducers: int = 1,
    **options: Unpack[RunOptions],
) -> Result:
    """(word, count) for the words between ASCII white space.

    With `lower`, words are lower-cased first. Only those with `min_length` characters that
    `match` as a whole are counted.
    """
    job = Job(
        mapper=WordMapper(*word_options(lower, min_length, match)),
        reducer=Sum(),
        reducers=reducers,
        input_format=TextInputFormat(encoding, errors),
    )
    return job.run(input, output, **options)
