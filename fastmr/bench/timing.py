"""Times whole processes."""

import mmap
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from fastmr.errors import JobError

FASTMR = (sys.executable, "-m", "fastmr")
# These pin BLAS to an older CPU, or slow Python's output.
_HANDICAPS = (
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
)


def touch_memory(size: int) -> None:
    """A virtual machine takes idle memory back, and charges whoever touches it next."""
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        with suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(range(0, size, mmap.PAGESIZE)))


def time_command(command: Sequence[str], warm_bytes: int = 0) -> float:
    """Seconds from start to exit."""
    environment = {name: value for name, value in os.environ.items() if name not in _HANDICAPS}
    os.sync()
    if warm_bytes:
        touch_memory(warm_bytes)
    started = time.perf_counter()
    finished = subprocess.run(command, env=environment, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if finished.returncode:
        raise JobError(f"{' '.join(command)} failed:\n{finished.stderr.decode(errors='replace')}")
    return seconds
