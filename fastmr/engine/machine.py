"""What this machine offers a job: cores, memory and a disk for scratch files."""

import math
import os
import resource
from collections.abc import Iterator
from functools import cache


def _words(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []


def _cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """This process's cgroup and those above it, as any of them may set a limit."""
    for line in _words(f"{root}/proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):  # version 2, or version 1
            names = path.rstrip("/").split("/")
            for length in range(len(names), 0, -1):
                yield f"{root}/sys/fs/cgroup/{controllers}{'/'.join(names[:length])}"


def cores(root: str = "") -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([count or 1, *_core_limits(root)])


@cache
def _core_limits(root: str) -> list[int]:
    limits = []
    for folder in _cgroup_folders("cpu", root):
        quota = _words(f"{folder}/cpu.max") or (
            _words(f"{folder}/cpu.cfs_quota_us") + _words(f"{folder}/cpu.cfs_period_us")
        )
        if quota and quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return limits


@cache
def _memory_limits(root: str) -> list[int]:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory", root):
        limit = _words(f"{folder}/memory.max") or _words(f"{folder}/memory.limit_in_bytes")
        limits += [int(word) for word in limit if word.isdigit()]
    return limits


def memory(root: str = "") -> int:
    limits = list(_memory_limits(root))
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    return min(limits)


def most_workers() -> int:
    """The driver holds three pipes to each worker, and needs some descriptors besides."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1 << 20 if limit == resource.RLIM_INFINITY else max((limit - 24) // 3, 1)


def is_in_ram(folder: str) -> bool:
    return _is_ram(os.stat(folder).st_dev)


@cache
def _is_ram(number: int) -> bool:
    device = f"{os.major(number)}:{os.minor(number)}"
    words = _words("/proc/self/mountinfo")
    # On each line, the file system's type follows a lone dash.
    return device in words and words[words.index("-", words.index(device)) + 1] in (
        "tmpfs",
        "ramfs",
    )


def scratch_parent() -> str:
    """The first usable folder on a disk: spilling to RAM would defeat the memory budget."""
    choices = [os.environ.get("TMPDIR", ""), "/tmp", "/var/tmp", os.path.expanduser("~"), "."]
    usable = (path for path in choices if os.path.isdir(path) and os.access(path, os.W_OK))
    return next((path for path in usable if not is_in_ram(path)), "")
