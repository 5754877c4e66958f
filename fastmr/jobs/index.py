"""Lists where each word occurs."""

import os
import re
from collections.abc import Sequence
from typing import IO, Unpack

from fastmr._ext.jobs.index import (
    IndexWriter,
    PlaceMapper,
    Postings,
    PostingsPrinter,
    PostingsReducer,
)
from fastmr.driver import AnyOutput, run_sources
from fastmr.engine.options import RunOptions, settle_options
from fastmr.engine.run import Run
from fastmr.errors import UsageError
from fastmr.formats.base import Split
from fastmr.formats.text import TextInputFormat, TextOutputFormat
from fastmr.inputs import AnyInput, find_sources
from fastmr.job import Job
from fastmr.jobs.wordcount import word_options
from fastmr.result import Result

_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})


class IndexOutputFormat(TextOutputFormat):
    concatenates = True

    def writer(self, stream: IO[bytes]) -> IndexWriter:
        return IndexWriter(stream)


def index(
    input: AnyInput,
    output: AnyOutput = None,
    *,
    offsets: bool = False,
    lower: bool = False,
    min_length: int = 0,
    match: str | re.Pattern[str] | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    reducers: int = 1,
    **options: Unpack[RunOptions],
) -> Result:
    """For each word, its (file, count) pairs; with `offsets`, (file, line's offset) for each use.

    Words are found as in `wordcount`.
    """
    words, lines = word_options(lower, min_length, match), TextInputFormat(encoding, errors)
    if reducers == 0:
        raise UsageError("index needs at least one reducer")
    with Run(settle_options(options), output) as run:
        sources = find_sources(input, run)
        if any(source.format or source.mapper for source in sources):
            raise UsageError("index names the files that words are in, so its input is paths")
        files = [file for source in sources for file in source.files]
        for number, file in enumerate(files):
            file.layout = number
        offset_bits = 62 - len(files).bit_length() if offsets else 0
        names = _short_names(files)
        if output is None:
            reducer = PostingsReducer(
                offset_bits, [n.encode(errors="surrogatepass") for n in names]
            )
        else:
            reducer = PostingsPrinter(
                offset_bits, [os.fsencode(n.translate(_ESCAPES)) for n in names]
            )
        job = Job(
            mapper=PlaceMapper(offset_bits, *words),
            combiner=Postings(),
            reducer=reducer,
            reducers=reducers,
            input_format=lines,
            output_format=IndexOutputFormat(),
        )
        return run_sources(run, job.steps, sources, output)


def _short_names(files: Sequence[Split]) -> list[str]:
    """Each file's path below the folder that they all share."""
    paths = [file.name if "://" in file.name else os.path.abspath(file.name) for file in files]
    pieces = [path.split("/") for path in paths]
    shared = 0
    while pieces and all(
        path[shared + 1 :] and path[shared] == pieces[0][shared] for path in pieces
    ):
        shared += 1
    return ["/".join(path[shared:]) for path in pieces]
