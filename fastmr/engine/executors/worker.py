"""The main loop of a worker process."""

import _thread
import faulthandler
import functools
import gc
import os
import sys
import time
from typing import Any

from fastmr._ext.base.system import die_when_closed
from fastmr.engine.executors.channel import Channel
from fastmr.engine.executors.surroundings import Surroundings
from fastmr.engine.tasks import Attempt, Done, Task, attempt_task
from fastmr.errors import as_job_error

REQUESTS, REPLIES, LIFELINE = 3, 4, 5  # the descriptors that a worker starts with
REPORT_SECONDS = 0.2


class EndOfRun(Task[bool]):
    """Whether the worker is fit for another run."""

    def __init__(self, seat: int) -> None:
        self.affinity = seat

    def run(self, attempt: Attempt) -> bool:
        if "fastmr.engine.module_data" not in sys.modules:  # it has run none of the user's modules
            return True
        from fastmr.engine.module_watch import end_run

        return end_run()


def main() -> None:
    for descriptor in (REQUESTS, REPLIES, LIFELINE):
        os.set_inheritable(descriptor, False)
    _thread.start_new_thread(die_when_closed, (LIFELINE,))
    faulthandler.enable()
    sys.stdout = sys.stderr
    __import__("fastmr.engine.map_task")  # while the driver is still planning
    # Mappers make millions of short-lived containers; the default looks for cycles every 700.
    gc.freeze()
    gc.set_threshold(50_000)
    channel = Channel(REQUESTS, REPLIES)
    while True:
        try:
            request = channel.receive()
            if isinstance(request, Surroundings):
                request.enter()
                if request.log_levels is not None:
                    from fastmr.engine.executors.logs import forward_logs

                    forward_logs(request.log_levels, channel.send)
                continue
            reply: Done | Exception = _run(channel, *request)
        except BaseException as error:  # sys.exit() in user code too
            reply = as_job_error(error)
        sys.stderr.flush()
        try:
            channel.send(reply)
        except BrokenPipeError:
            return


@functools.lru_cache(maxsize=1)
def _leftovers(kind: str) -> dict[object, Any]:
    return {}


def _run(channel: Channel, task: Task[Any], scratch: str, memory: int) -> Done:
    done, due = 0, time.monotonic() + REPORT_SECONDS

    def advance(weight: int) -> None:
        nonlocal done, due
        done += weight
        if time.monotonic() > due:
            due = time.monotonic() + REPORT_SECONDS
            channel.send(done)

    return attempt_task(task, Attempt(scratch, memory, advance, _leftovers(type(task).__name__)))
