"""The options that all job commands share, and running a job with them."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, redirect_stdout
from typing import Any

from fastmr.cli import COMMANDS
from fastmr.cli.debugging import debugging
from fastmr.cli.progress import ProgressBar
from fastmr.cli.reports import write_report, write_trace
from fastmr.cli.summary import print_bad_records, print_summary
from fastmr.driver import AnyOutput
from fastmr.engine.options import EXECUTORS, RunOptions
from fastmr.errors import UsageError
from fastmr.hadoop.generic import add_generic_options, read_settings, task_files
from fastmr.hadoop.parser import QuickParser
from fastmr.result import Result


def job_parser(command: str) -> argparse.ArgumentParser:
    """A parser with the shared options; the command adds its inputs and its own."""
    parser = QuickParser(
        f"fastmr {command}", description=COMMANDS[command].capitalize() + ".", allow_abbrev=False
    )
    add = parser.add_argument_group("job options").add_argument
    add("-o", "--output", metavar="DIR", help="a new folder for the output (default: stdout)")
    add("--overwrite", action="store_true", help="replace an earlier job's output")
    add("--reducers", type=int, metavar="N", help="the number of part files")
    add("--workers", type=int, metavar="N", help="processes to use (default: one for each core)")
    add("--memory", metavar="SIZE", help="the whole job's budget, such as 512M")
    add("--tmp", metavar="DIR", help="where scratch files go")
    add("--split-size", metavar="SIZE", help="input for each map task")
    add("--resume", action="store_true", help="keep finished work, and reuse what was kept")
    add("--max-bad-records", type=int, default=0, metavar="N", help="skip and list up to N")
    add("--encoding", help="of text input (default: utf-8)")
    add("--errors", help="for bytes that do not decode: replace, ignore, surrogateescape")
    add("--executor", choices=EXECUTORS, default="local", help="where tasks run")
    add("--address", help="of the Ray cluster (default: the one running on this machine)")
    add("--report", metavar="FILE", help="write counters and timings as JSON")
    add("--trace", metavar="FILE", help="write the task timeline, for Perfetto")
    add("--limit", type=int, metavar="N", help="try the job on the first N records")
    add("--pdb", action="store_true", help="run in this process, and debug a failure")
    add("-q", "--quiet", action="store_true", help="no progress and no summary")
    add_generic_options(parser)
    # A job file sets its own number of parts, which no site-wide default should change.
    parser.set_defaults(follows_site=command != "run")
    return parser


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="IN", help="file, folder, glob or URL; - is stdin"
    )


def parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """`settings` has all that the generic options set, and options that are unset follow it."""
    options, left_over = parser.parse_known_args(arguments)
    if left_over:  # inputs among the options; that parse is slower
        options = parser.parse_intermixed_args(arguments)
    settings = options.settings = read_settings(options)
    if not options.follows_site:
        settings = read_settings(options, site=False)
    try:
        if options.reducers is None and "mapreduce.job.reduces" in settings:
            options.reducers = settings.get_int("mapreduce.job.reduces")
    except ValueError as error:
        raise UsageError(str(error)) from None
    if options.split_size is None:
        options.split_size = settings.get("mapreduce.input.fileinputformat.split.maxsize")
    return options


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user set, as keywords."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def run_job(options: argparse.Namespace, start: Callable[..., Result]) -> Result:
    """Call `start(output, **run_options)`, with progress before and a summary after."""
    output: AnyOutput = sys.stdout.buffer if options.output in (None, "-") else options.output
    for path in filter(None, (options.report, options.trace)):
        if os.path.isdir(path) or not os.access(os.path.dirname(path) or ".", os.W_OK):
            raise UsageError(f"cannot write {path}")
    started = time.perf_counter()
    with (
        task_files(options, options.settings) as files,
        closing(ProgressBar(shown=sys.stderr.isatty() and not options.quiet)) as progress,
    ):
        run_options = RunOptions(
            workers=options.workers,
            memory=options.memory,
            tmp=options.tmp,
            split_size=options.split_size,
            overwrite=options.overwrite,
            resume=options.resume,
            max_bad_records=options.max_bad_records,
            executor="inline" if options.pdb else options.executor,
            address=options.address,
            conf=options.settings,
            files=files,
            limit=options.limit,
            progress=progress,
        )
        with debugging(options.pdb), redirect_stdout(sys.stderr):
            result = start(output, **run_options)
    seconds = time.perf_counter() - started
    print_bad_records(result)
    if not options.quiet:
        print_summary(result, seconds)
    if options.report:
        write_report(result, seconds, options.report)
    if options.trace:
        write_trace(result, options.trace)
    return result
