"""Measures whole processes: their time, or the memory that they and their children hold."""

import mmap
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from fastmr.engine import machine
from fastmr.errors import JobError

FASTMR = (sys.executable, "-P", "-m", "fastmr")  # -P: not a source tree in the current folder
# These pin BLAS to an older CPU, or slow Python's output.
_HANDICAPS = (
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
)
WARM_BYTES = 3 << 30
_SAMPLE_SECONDS = 0.002


def bytes_to_warm(inputs: Sequence[str]) -> int:
    """As much memory as a job on these files is likely to touch."""
    return min(WARM_BYTES, machine.memory() // 4, 16 * sum(map(os.path.getsize, inputs)))


def touch_memory(size: int) -> None:
    """A virtual machine takes idle memory back, and charges whoever touches it next."""
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        with suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(range(0, size, mmap.PAGESIZE)))


def time_command(command: Sequence[str], warm_bytes: int = 0) -> float:
    """Seconds from start to exit."""
    os.sync()
    if warm_bytes:
        touch_memory(warm_bytes)
    started = time.perf_counter()
    with _running(command) as process:
        process.wait()
        return time.perf_counter() - started


def peak_memory(command: Sequence[str]) -> int:
    """The most bytes that all its processes held at once. Watching slows it, so do not time it."""
    peak = 0
    with _running(command) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(map(_resident, [root, *root.children(recursive=True)])))
            time.sleep(_SAMPLE_SECONDS)
    return peak


def _resident(process: psutil.Process) -> int:
    """Only Linux can share out the pages that several processes map, so that each counts once."""
    try:
        return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    except psutil.Error:  # it has just ended
        return 0


@contextmanager
def _running(command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """The block waits for the process. Its output is shown only if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in _HANDICAPS}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process:
            try:
                yield process
            finally:
                process.terminate()  # if we were interrupted
        if process.returncode:
            log.seek(0)
            raise JobError(f"{shlex.join(command)} failed:\n{log.read()}")
