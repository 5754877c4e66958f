"""CPU dispatch, and the system calls that Python lacks."""

import os
import sys

from fastmr.errors import UsageError

from libc.errno cimport EINTR, errno
from libc.signal cimport SIGKILL
from posix.signal cimport kill
from posix.unistd cimport read


cdef extern from "base/system.h" nogil:
    void fm_preallocate(int descriptor, long long start, long long size)
    void fm_start_writeback(int descriptor, long long start, long long size)
    int fm_exchange(const char* first, const char* second)
    bint fm_has_v3()
    bint fm_has_v4()


def cpu_levels():
    """The levels that this machine can run, fastest last."""
    return ["baseline"] + ["v3"] * fm_has_v3() + ["v4"] * fm_has_v4()


def load_simd(str name, level=None):
    """Import a `*_simd` module as built for `level`, $FASTMR_CPU_LEVEL or else the fastest."""
    levels = cpu_levels()
    level = level or os.environ.get("FASTMR_CPU_LEVEL") or max(levels)
    if level not in levels:
        raise UsageError(f"this machine has the CPU levels {', '.join(levels)}, not {level!r}")
    __import__(f"{name}_{level}")
    return sys.modules[f"{name}_{level}"]


def preallocate(int descriptor, long long start, long long size):
    """Set disk space aside for a write, where that is possible. It spares work for each page."""
    with nogil:
        fm_preallocate(descriptor, start, size)


def start_writeback(int descriptor, long long start, long long size):
    """Begin writing a range of a file to disk, so that a later fsync has little left to do."""
    with nogil:
        fm_start_writeback(descriptor, start, size)


def exchange(first, second):
    """Swap two paths in one atomic step."""
    cdef bytes first_name = os.fsencode(first), second_name = os.fsencode(second)
    if fm_exchange(first_name, second_name) != 0:
        raise OSError(errno, os.strerror(errno), first, None, second)


def die_when_closed(int descriptor):
    """Block until a pipe closes, then kill this process group. Needs no GIL to act."""
    cdef char byte
    with nogil:
        while read(descriptor, &byte, 1) < 0 and errno == EINTR:
            pass
        kill(0, SIGKILL)
