"""fastmr streaming"""

import argparse
import re
from functools import partial
from typing import Any

from fastmr.cli.common import job_parser, parse, run_job
from fastmr.errors import UsageError
from fastmr.hadoop.generic import setting
from fastmr.hadoop.streaming.plan import as_job

_REFUSED = ("-inputreader", "-mapdebug", "-reducedebug", "-lazyOutput", "-background")


class _Refuse(argparse.Action):
    def __call__(self, parser: object, options: object, values: object, name: object = "") -> None:
        raise UsageError(f"fastmr streaming does not support {name}")


def _add_streaming_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Hadoop Streaming's options").add_argument
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    add("-input", **several, required=True, metavar="IN", help="files, folders or globs")
    add("-output", metavar="DIR", help="a new folder for the output (default: stdout)")
    add("-mapper", metavar="COMMAND")
    add("-combiner", metavar="COMMAND")
    add("-reducer", metavar="COMMAND", help="or NONE, or aggregate")
    add("-numReduceTasks", type=int, dest="reducers", metavar="N")
    add("-file", "-cacheFile", **several, dest="files", metavar="FILE", help="as -files")
    add("-cmdenv", **several, default=[], type=setting, metavar="KEY=VALUE", help="for commands")
    add("-inputformat", default="TextInputFormat", metavar="CLASS")
    add("-outputformat", default="TextOutputFormat", metavar="CLASS")
    add("-partitioner", default="HashPartitioner", metavar="CLASS")
    hidden = partial(add, help=argparse.SUPPRESS)
    hidden("-jobconf", **several, type=setting, dest="definitions")
    hidden("-cacheArchive", **several, dest="archives")
    hidden("-dfs", dest="default_fs")
    hidden("-io", choices=["text"])
    hidden("-verbose", action="store_true")
    hidden("-help", "-info", action="help")
    hidden(*_REFUSED, nargs="*", action=_Refuse)


def _paths(listed: str) -> list[str]:
    """A comma list, in which a glob's braces keep their commas."""
    return re.findall(r"(?:\{[^}]*\}|[^,])+", listed)


def main(arguments: list[str]) -> None:
    parser = job_parser("streaming")
    _add_streaming_options(parser)
    options = parse(parser, arguments)
    if options.encoding or options.errors or options.max_bad_records:
        raise UsageError(
            "--encoding, --errors and --max-bad-records do not apply: commands get bytes, in bulk"
        )
    try:
        job = as_job(options, options.settings)
    except ValueError as error:  # a setting of the wrong type
        raise UsageError(str(error)) from None
    inputs = [path for listed in options.input for path in _paths(listed)]
    run_job(options, partial(job.run, inputs))
