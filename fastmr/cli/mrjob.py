"""fastmr mrjob"""

import argparse
import os
import sys

from fastmr.cli.common import job_parser, parse, run_job
from fastmr.errors import FastmrError, JobError, UsageError, user_traceback
from fastmr.hadoop.mrjob.arguments import Host, JobArguments
from fastmr.hadoop.mrjob.script import Script


def main(arguments: list[str]) -> None:
    parser = job_parser("mrjob")
    parser.add_argument("script", metavar="SCRIPT.py", help="an MRJob, or a program that runs some")
    parser.add_argument("rest", nargs=argparse.REMAINDER, metavar="ARGS", help="the script's own")
    options = parser.parse_args(arguments)
    if not os.path.isfile(options.script):
        raise UsageError(f"there is no script {options.script}")
    position = arguments.index(options.script)

    # Options before the script hold for all of its jobs; each job adds those that it does not know.
    shared = job_parser("mrjob")
    shared.add_argument("inputs", nargs="*", metavar="IN")
    shared.set_defaults(reducers=0)  # not taken from the settings, which each step reads itself
    JobArguments.host = Host(lambda rest: parse(shared, arguments[:position] + rest), run_job)
    sys.argv = arguments[position:]
    sys.path.insert(0, os.path.dirname(os.path.realpath(options.script)))
    try:
        Script.read(options.script, "__main__").run("__main__")
    except FastmrError, BrokenPipeError:
        raise
    except Exception as error:
        raise JobError(f"{options.script} failed\n{user_traceback(error)}") from None
