"""Sorts lines."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from fastmr._ext.jobs.sort import FirstLineReducer, LineBlocks, LineMapper, LineReducer
from fastmr.driver import AnyOutput
from fastmr.engine.options import RunOptions, whole_number
from fastmr.errors import UsageError
from fastmr.formats.base import InputFormat, Split
from fastmr.inputs import AnyInput
from fastmr.job import Job
from fastmr.result import Result
from fastmr.roles import TotalOrderPartitioner

_POSITION = r"0*([1-9]\d{0,17})(?:\.(\d{1,18}))?([bnr]*)"


class RawLinesInputFormat(InputFormat):
    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return file.cut(size)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return LineBlocks(split)


def sort(
    input: AnyInput,
    output: AnyOutput = None,
    *,
    keys: str | Sequence[str] = (),
    separator: str | bytes | None = None,
    numeric: bool = False,
    reverse: bool = False,
    unique: bool = False,
    reducers: int = 1,
    **options: Unpack[RunOptions],
) -> Result:
    """(line, None) for each line, as bytes, in the order of `LC_ALL=C sort -s`.

    `keys` are that command's -k options, such as "2,2n"; the rest are its -t, -n, -r and -u.
    """
    keys = [keys] if isinstance(keys, str) else list(keys) or ["1"] * numeric
    job = Job(
        mapper=LineMapper([_parse_key(key, numeric, reverse) for key in keys], _byte(separator)),
        reducer=(FirstLineReducer if unique else LineReducer)(bool(keys)),
        partitioner=TotalOrderPartitioner(),
        reducers=whole_number(reducers, "reducers", 1),
        descending=reverse and not keys,
        input_format=RawLinesInputFormat(),
    )
    return job.run(input, output, **options)


def _parse_key(key: str, numeric: bool, reverse: bool) -> dict[str, int]:
    parsed = re.fullmatch(f"{_POSITION}(?:,{_POSITION})?", str(key), re.ASCII)
    if not parsed or int(parsed[2] or 1) == 0:
        raise UsageError(f"a sort key looks like 2, 2,3 or 1.4,1.6nr, counting from 1; not {key!r}")
    first, first_character, first_letters, last, last_character, last_letters = parsed.groups("")
    letters = first_letters + last_letters  # with any of its own, a key takes no global option
    return {
        "first_field": int(first),
        "first_character": int(first_character or 1),
        "last_field": int(last or 0),
        "last_character": int(last_character or 0),
        "first_skips_blanks": "b" in first_letters,
        "last_skips_blanks": "b" in last_letters,
        "numeric": "n" in letters if letters else numeric,
        "reverse": "r" in letters if letters else reverse,
    }


def _byte(separator: str | bytes | None) -> bytes | None:
    if separator is None:
        return None
    byte = os.fsencode(separator)
    byte = {rb"\0": b"\0", rb"\t": b"\t"}.get(byte, byte)
    if len(byte) != 1:
        raise UsageError(f"the separator must be one byte, not {separator!r}")
    return byte
