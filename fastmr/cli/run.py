"""fastmr run"""

import os
import runpy
import sys
from contextlib import redirect_stdout
from functools import partial

from fastmr.cli.common import add_inputs, job_parser, parse, run_job
from fastmr.conf import Conf
from fastmr.errors import JobError, UsageError, user_traceback
from fastmr.formats.text import TextInputFormat
from fastmr.hadoop.generic import site_defaults
from fastmr.job import Job


def load_job(path: str) -> Job:
    """The `job` of a Python file, which may import its neighbours as a script would."""
    if not os.path.isfile(path):
        raise UsageError(f"there is no job file {path}")
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        with redirect_stdout(sys.stderr):
            job = runpy.run_path(path, run_name="__job__").get("job")
    except Exception as error:
        raise JobError(f"{path} failed to load\n{user_traceback(error)}") from None
    if not isinstance(job, Job):
        raise UsageError(f"{path} should define `job = fastmr.Job(...)`")
    return job


def main(arguments: list[str]) -> None:
    parser = job_parser("run")
    parser.add_argument("script", metavar="JOB.py", help="a file that defines `job`")
    add_inputs(parser)
    options = parse(parser, arguments)
    job = load_job(options.script)
    input_format = job.steps[0].input_format
    if options.encoding or options.errors:
        if not isinstance(input_format, TextInputFormat):
            name = type(input_format).__name__
            raise UsageError(f"--encoding and --errors are for text, and this job reads {name}")
        input_format = input_format.with_decoding(options.encoding, options.errors)
    own = site_defaults(options) & {name for step in job.steps for name in step.conf}
    options.settings = Conf(
        {name: value for name, value in options.settings.items() if name not in own}
    )
    job = job.replace(reducers=options.reducers, input_format=input_format)
    run_job(options, partial(job.run, options.inputs))
