"""The `fastmr` command. Each subcommand is a module with `main(arguments)`."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

import fastmr
from fastmr.engine.machine import cores
from fastmr.engine.session import Session
from fastmr.errors import FastmrError, UsageError, as_job_error

COMMANDS = {
    "wordcount": "count words",
    "index": "list the files that each word is in",
    "average": "average a number for each name",
    "sort": "sort lines",
    "kmeans": "cluster points",
    "matmul": "multiply two matrices",
    "run": "run the job that a Python file defines",
    "streaming": "run a Hadoop Streaming command line",
    "mrjob": "run an mrjob script",
    "fs": "list, copy and read files, here or on HDFS and S3",
    "bench": "time the standard jobs on this machine",
    "gen": "write the benchmark's data sets",
}


_LEAVE_NOTHING_OPEN = ("wordcount", "index", "average", "sort", "matmul")
_RUN_PYTHON = ("run", "mrjob")  # users' code needs new interpreters, with a fixed hash seed


class _Signalled(BaseException):
    """Unwinds the job, so that it cleans up after itself."""


def _unwind(number: int, frame: object) -> None:
    for caught in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(caught, signal.SIG_IGN)  # a second one must not interrupt the clean-up
    raise _Signalled(number)


def _usage() -> str:
    commands = "".join(f"  {name:<11}{summary}\n" for name, summary in COMMANDS.items())
    return f"usage: fastmr COMMAND ...\n\n{commands}\n`fastmr COMMAND --help` lists its options."


def _load(command: str) -> ModuleType:
    """Imports make no garbage, so the collector is spared them, now and later."""
    gc.disable()
    try:
        return __import__(f"fastmr.cli.{command}", fromlist=["main"])
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # as in a worker; the default triples the time to list many files
        gc.enable()


def main(arguments: Sequence[str]) -> int:
    command, *rest = arguments or [""]
    if command in ("-h", "--help", "--version"):
        print(f"fastmr {fastmr.__version__}" if command == "--version" else _usage())
        return 0
    if command not in COMMANDS:
        complaint = f"fastmr: unknown command {command!r}\n" if command else ""
        print(complaint + _usage(), file=sys.stderr)
        return 2
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _unwind)
    try:
        with Session() as session:
            session.may_fork = command not in _RUN_PYTHON
            if command in _RUN_PYTHON:  # these boot while this process imports the rest
                session.pool.warm_up(min(cores(), 2), None)
            return _load(command).main(rest) or 0
    except _Signalled as signalled:
        return 128 + int(signalled.args[0])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would complain
        return 128 + signal.SIGPIPE
    except (FastmrError, OSError) as error:
        print(f"fastmr: {as_job_error(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1


def run_and_exit() -> NoReturn:
    arguments = sys.argv[1:]  # an mrjob script gets its own in their place
    status = main(arguments)
    if status or arguments[0] not in _LEAVE_NOTHING_OPEN:
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # taking the interpreter apart would add a twentieth to a small job
