"""Runs tasks on worker processes, and again if a worker dies."""

import select
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from fastmr.engine.executors.process import WorkerProcess
from fastmr.engine.executors.surroundings import Surroundings, current_surroundings
from fastmr.engine.executors.worker import EndOfRun
from fastmr.engine.tasks import Done, Task
from fastmr.errors import JobError

MAX_ATTEMPTS = 4
_POLL_MILLISECONDS = 500


class WorkerPool:
    """Workers have numbered seats; one that dies is replaced in its seat when next needed."""

    def __init__(self, surroundings: Surroundings | None = None) -> None:
        self._workers: dict[int, WorkerProcess] = {}
        self._surroundings = surroundings or current_surroundings()

    def warm_up(self, workers: int, workspace: str | None, may_fork: bool = False) -> None:
        """Get ready for a run. Workers boot while the driver is still planning."""
        self._surroundings = current_surroundings(workspace)
        self._retire_stale()
        for seat in range(workers):
            self._worker(seat, may_fork)

    def _retire_stale(self) -> None:
        """Those whose copy of the user's modules may be older than their files, or was changed."""
        if used := [seat for seat, worker in self._workers.items() if worker.is_used]:
            from fastmr.engine.reach import last_edit

            edited = last_edit()
            stale = [seat for seat in used if self._workers[seat].started <= edited]
            asked = [seat for seat in used if seat not in stale]
            for at, done in self.run([EndOfRun(seat) for seat in asked], max(used) + 1, "", 0):
                if isinstance(done, Done) and not done.result:
                    stale.append(asked[at])
            for seat in stale:
                self._retire(seat)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()  # all at once, as freeing their memory takes a while
        for seat in list(self._workers):
            self._retire(seat)

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        waiting = list(reversed(range(len(tasks))))
        busy: dict[int, int] = {}  # seat -> position of its task
        deaths = Counter[int]()
        try:
            while waiting or busy:
                for seat in range(workers):
                    if (
                        seat not in busy
                        and (at := _pick(tasks, waiting, seat, workers)) is not None
                    ):
                        busy[seat] = waiting.pop(at)
                        self._send(seat, tasks[busy[seat]], scratch, memory)
                for seat, reply in self._replies(busy):
                    position = busy[seat] if isinstance(reply, int) else busy.pop(seat)
                    if isinstance(reply, Exception):
                        raise reply
                    if reply is not None:
                        yield position, reply
                        continue
                    fate = self._retire(seat)
                    deaths[position] += 1
                    if deaths[position] == MAX_ATTEMPTS:
                        raise JobError(
                            f"a worker {fate} in {tasks[position]}, {MAX_ATTEMPTS} times over"
                        )
                    waiting.append(position)
        finally:
            for seat in busy.keys() & self._workers.keys():
                self._retire(seat)

    def _worker(self, seat: int, may_fork: bool = False) -> WorkerProcess:
        if seat not in self._workers:
            self._workers[seat] = WorkerProcess(self._surroundings, may_fork)
        return self._workers[seat]

    def _retire(self, seat: int) -> str:
        return self._workers.pop(seat).stop()

    def _send(self, seat: int, task: Task[Any], scratch: str, memory: int) -> None:
        if task.isolated and self._worker(seat).is_used:
            self._retire(seat)
        worker = self._worker(seat)
        worker.is_used = True
        with suppress(BrokenPipeError):  # its death is noticed when its reply is awaited
            if worker.surroundings != self._surroundings:
                worker.surroundings = self._surroundings
                worker.channel.send(self._surroundings)
            worker.channel.send((task, scratch, memory))

    def _replies(self, busy: dict[int, int]) -> list[tuple[int, Any]]:
        """What busy workers have sent; None for one that died."""
        poll = select.poll()
        for seat in busy:
            poll.register(self._workers[seat].channel.incoming, select.POLLIN)
        ready = dict(poll.poll(_POLL_MILLISECONDS))
        replies: list[tuple[int, Any]] = []
        for seat in busy:
            worker = self._workers[seat]
            if worker.channel.incoming in ready:
                try:
                    reply = worker.channel.receive()
                except EOFError:
                    reply = None
                if isinstance(reply, dict):
                    from fastmr.engine.executors.logs import replay

                    replay(reply)
                else:
                    replies.append((seat, reply))
            elif not ready and worker.has_exited():  # a child of its own holds the pipe open
                replies.append((seat, None))
        return replies


def _pick(tasks: Sequence[Task[Any]], waiting: list[int], seat: int, workers: int) -> int | None:
    """Where the next task for a seat stands in `waiting`, whose end is the front of the queue."""
    for at in reversed(range(len(waiting))):
        affinity = tasks[waiting[at]].affinity
        if affinity is None or affinity % workers == seat:
            return at
    return None
