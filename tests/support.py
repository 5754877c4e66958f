"""Helpers that tests share."""

import contextvars
import json
import os
import subprocess
import sys
from pathlib import Path

import fastmr

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/data/cases"
VECTORS = ROOT / "tests/data/hadoop-vectors"
FASTMR = [sys.executable, "-m", "fastmr"]
# Subprocesses import the same fastmr as the tests, from any folder.
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(fastmr.__file__).parent.parent)}


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def parts(folder):
    """The bytes of each data file in an output folder, by name."""
    paths = sorted(Path(folder).iterdir())
    return {path.name: path.read_bytes() for path in paths if path.name[0] not in "._"}


def run(*command, status=0, stdin=b"", env=None, **options):
    finished = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        env=ENVIRONMENT | (env or {}),
        timeout=300,
        **options,
    )
    assert finished.returncode == status, finished.stderr.decode(errors="replace")
    return finished


def cli(*arguments, **options):
    """Run the fastmr command, and check its exit status."""
    return run(*FASTMR, *arguments, **options)


def cold(function, *arguments, **keywords):
    """Call a function outside the tests' shared Session."""
    return contextvars.Context().run(function, *arguments, **keywords)


_MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""
INTERPRETER_BYTES = 40 << 20


def peak_memory(*arguments):
    """The most bytes that were resident in any one process of a fastmr command."""
    return int(run(sys.executable, "-c", _MEASURE, *FASTMR, *arguments).stdout)
