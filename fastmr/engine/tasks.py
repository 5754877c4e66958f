"""What the scheduler knows: tasks, their attempts, and who hears of their progress."""

import os
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from fastmr.engine.history import Span
from fastmr.engine.scratch import unique_name
from fastmr.errors import RecordError

NODE_SCRATCH = "FASTMR_NODE_SCRATCH"  # in a cluster's worker, where scratch files arrive


class ScratchFile(str):
    """The path of a scratch file that one task, or the driver, writes for others to read.

    The file must not change. Where workers share no disk, the executor sees these in tasks and
    results, and brings the files along.
    """

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        if (noted := _noted.get()) is not None:
            noted[self] = None
        return _arrive, (str(self),)


def _arrive(path: str) -> ScratchFile:
    folder = os.environ.get(NODE_SCRATCH)
    return ScratchFile(os.path.join(folder, os.path.basename(path)) if folder else path)


_noted = ContextVar[dict[ScratchFile, None] | None]("scratch files", default=None)


@contextmanager
def noting_scratch_files() -> Iterator[dict[ScratchFile, None]]:
    """An ordered set of those that get pickled meanwhile."""
    noted: dict[ScratchFile, None] = {}
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)


def scratch_files_in(value: object) -> list[ScratchFile]:
    import pickle

    with noting_scratch_files() as files, open(os.devnull, "wb") as nowhere:
        pickle.dump(value, nowhere, pickle.HIGHEST_PROTOCOL)
    return list(files)


class TaskId(NamedTuple):
    kind: str  # "m" or "r"
    number: int  # of the map task, or of the part


class Attempt(NamedTuple):
    """What a task is given to work with."""

    scratch: str
    memory: int
    advance: Callable[[int], None]  # reports more of the task's weight as done
    # Left by this worker's previous task, if that was of the same class. For buffers, since
    # fresh memory is slow to touch.
    leftovers: dict[object, Any]

    def new_path(self, kind: str) -> str:
        """A scratch path that no other attempt has."""
        return os.path.join(self.scratch, unique_name(f"{kind}-"))


class Task[T]:
    """A picklable function from named inputs to files. Running it again must do no harm."""

    weight = 1  # its share of the phase, for progress
    affinity: int | None = None  # tasks with the same number run on the same worker
    beside: str | None = None  # a scratch file whose node the task should run on
    isolated = False  # needs a process in which no user code has run yet
    uses_scratch = True  # a run in which no task does never makes the folder
    resumable = False  # all it does is in its result and in the ScratchFiles that this names

    def __str__(self) -> str:
        return type(self).__name__

    def run(self, attempt: Attempt) -> T:
        raise NotImplementedError


class Progress:
    """Hears how a run is getting on. This one ignores it."""

    def start(self, phase: str, total: int) -> None:
        pass

    def update(self, done: int) -> None:
        pass


class Done(NamedTuple):
    result: Any
    span: Span


def attempt_task(task: Task[Any], attempt: Attempt) -> Done:
    start = time.time()
    result = task.run(attempt)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    worker = f"{os.uname().nodename}:{os.getpid()}"
    return Done(result, Span(str(task), start, time.time(), worker, peak))


class Executor(Protocol):
    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        """Yield (task's position, weight done so far) now and then, and (position, Done) once.

        Closing the generator abandons the tasks that are left.
        """


class Report:
    """What a map or reduce task tells the driver, besides where its output is."""

    def __init__(self) -> None:
        self.counters = Counter[str]()
        self.user_counters: dict[str, int] = {}
        self.bad_records: list[RecordError] = []
        self.notes: dict[str, None] = {}
        self.heaviest_keys: list[tuple[int, str]] = []
