"""One worker process, as its driver sees it."""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress

from fastmr.engine.executors.channel import Channel
from fastmr.engine.executors.surroundings import Surroundings
from fastmr.engine.executors.worker import LIFELINE, REPLIES, REQUESTS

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


class WorkerProcess:
    """Leads a process group: Ctrl-C reaches only the driver, and `stop` all its children."""

    def __init__(self, surroundings: Surroundings) -> None:
        requests, replies, lifeline = _pipe(), _pipe(), _pipe()
        theirs = {REQUESTS: requests[0], REPLIES: replies[1], LIFELINE: lifeline[0]}
        self.channel, self._lifeline = Channel(replies[0], requests[1]), lifeline[1]
        self.surroundings: Surroundings | None = None  # what it was last told
        self.is_used, self.started = False, time.time()
        self._status: int | None = None
        try:
            self.pid = os.posix_spawn(
                sys.executable,
                [
                    sys.executable,
                    *["-O"] * sys.flags.optimize,
                    "-c",
                    _BOOT,
                    *surroundings.import_path,
                ],
                surroundings.environment,
                file_actions=[
                    *((os.POSIX_SPAWN_DUP2, end, number) for number, end in theirs.items()),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_DUP2, 2, 1),
                ],
                setpgroup=0,  # setsid is missing from conda's Python, built on an old glibc
                setsigmask=(signal.SIGTTIN, signal.SIGTTOU),  # or a terminal could stop it
            )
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
