"""The mapper of examples/cython, against the built-in word count."""

import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.goals import Goal, command_line
from fastmr.bench.workloads import words

EXAMPLE = Path(__file__).parents[2] / "examples/cython"
WORDS = words.WORKLOADS[0]


@functools.cache
def built_example():
    """Built afresh for each run, since it must match the engine."""
    folder = tempfile.TemporaryDirectory()
    for name in ("setup.py", "fast_words.pyx", "job.py"):
        shutil.copy(EXAMPLE / name, folder.name)
    build = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(build, cwd=folder.name, stdout=subprocess.DEVNULL, check=True)
    return folder


def users_mapper(inputs, output):
    job = f"{built_example().name}/job.py"
    return command_line(WORDS._replace(arguments=lambda files: ["run", job, *files]))(
        inputs, output
    )


GOALS = [Goal("user-cython", 1 / 1.2, WORDS, {"built-in": command_line(WORDS)}, ours=users_mapper)]
