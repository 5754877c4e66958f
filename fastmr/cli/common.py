"""The options that all job commands share, and running a job with them."""

import argparse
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
from fastmr.result import Result


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected key=value, not {text!r}")
    return name, value


def job_parser(command: str) -> argparse.ArgumentParser:
    """A parser with the shared options; the command adds its inputs and its own."""
    parser = argparse.ArgumentParser(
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
    add("--report", metavar="FILE", help="write counters and timings as JSON")
    add("--trace", metavar="FILE", help="write the task timeline, for Perfetto")
    add("--limit", type=int, metavar="N", help="try the job on the first N records")
    add("--pdb", action="store_true", help="run in this process, and debug a failure")
    add("-q", "--quiet", action="store_true", help="no progress and no summary")
    add("-D", type=_setting, action="append", default=[], dest="settings", metavar="KEY=VALUE")
    return parser


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="IN", help="file, folder or glob; - is stdin")


def parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    return parser.parse_intermixed_args(arguments)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user set, as keywords."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def run_job(options: argparse.Namespace, start: Callable[..., Result]) -> Result:
    """Call `start(output, **run_options)`, with progress before and a summary after."""
    output: AnyOutput = sys.stdout.buffer if options.output in (None, "-") else options.output
    started = time.perf_counter()
    with closing(ProgressBar(shown=sys.stderr.isatty() and not options.quiet)) as progress:
        run_options = RunOptions(
            workers=options.workers,
            memory=options.memory,
            tmp=options.tmp,
            split_size=options.split_size,
            overwrite=options.overwrite,
            resume=options.resume,
            max_bad_records=options.max_bad_records,
            executor="inline" if options.pdb else options.executor,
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
