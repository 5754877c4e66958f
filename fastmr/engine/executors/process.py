"""One worker process, as its driver sees it."""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn

from fastmr.engine.executors.channel import Channel
from fastmr.engine.executors.surroundings import Surroundings
from fastmr.engine.executors.worker import LIFELINE, REPLIES, REQUESTS, main

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TERMINAL_STOPS = (signal.SIGTTIN, signal.SIGTTOU)  # blocked, or a terminal could stop a worker
_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:];"
    "from fastmr.engine.executors.worker import main; main()"
)


def _pipe() -> tuple[int, int]:
    """Numbered above a worker's own descriptors, so that handing them over clobbers none."""
    ends = os.pipe()
    try:
        reading, writing = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, LIFELINE + 1) for end in ends)
        return reading, writing
    finally:
        for end in ends:
            os.close(end)


def _spawn(descriptors: dict[int, int], surroundings: Surroundings) -> int:
    return os.posix_spawn(
        sys.executable,
        [sys.executable, *["-O"] * sys.flags.optimize, "-c", _BOOT, *surroundings.import_path],
        surroundings.environment,
        file_actions=[
            *((os.POSIX_SPAWN_DUP2, end, number) for number, end in descriptors.items()),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, 2, 1),
        ],
        setpgroup=0,  # setsid is missing from conda's Python, built on an old glibc
        setsigmask=_TERMINAL_STOPS,
    )


def _is_alone() -> bool:
    """Whether this process is known to have one thread, without which forking is unsafe."""
    return os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1


def _fork(descriptors: dict[int, int]) -> int:
    """The same worker as `_spawn` gives, but with the driver's imports done and its hash seed."""
    # A signal must not unwind the driver's stack in the child, which would remove its files.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    try:
        if pid := os.fork():
            with suppress(ProcessLookupError):
                os.setpgid(pid, pid)
            return pid
        _become_worker(descriptors)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _become_worker(descriptors: dict[int, int]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number, end in {1: 2, **descriptors}.items():
            os.dup2(end, number)
        for name in os.listdir("/proc/self/fd"):
            if int(name) > LIFELINE:
                with suppress(OSError):  # the listing's own is closed already
                    os.close(int(name))
        for number in _ENDINGS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, _TERMINAL_STOPS)
        main()
    finally:
        os._exit(1)


class WorkerProcess:
    """Leads a process group: Ctrl-C reaches only the driver, and `stop` all its children."""

    def __init__(self, surroundings: Surroundings, may_fork: bool = False) -> None:
        requests, replies, lifeline = _pipe(), _pipe(), _pipe()
        theirs = {REQUESTS: requests[0], REPLIES: replies[1], LIFELINE: lifeline[0]}
        self.channel, self._lifeline = Channel(replies[0], requests[1]), lifeline[1]
        self.surroundings: Surroundings | None = None  # what it was last told
        self.is_used, self.started = False, time.time()
        self._status: int | None = None
        try:
            self.pid = _fork(theirs) if may_fork and _is_alone() else _spawn(theirs, surroundings)
        finally:
            for end in theirs.values():
                os.close(end)

    def has_exited(self, wait: bool = False) -> bool:
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            except ChildProcessError:  # the host program ignores SIGCHLD
                pid, status = self.pid, 0
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status is not None

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    def stop(self) -> str:
        """End the process, and say how it ended."""
        self.kill()
        self.has_exited(wait=True)
        self.channel.close()
        os.close(self._lifeline)
        if self._status and self._status < 0:
            return f"was killed by {signal.Signals(-self._status).name}"
        return f"exited with status {self._status}"
