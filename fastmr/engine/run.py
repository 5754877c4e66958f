"""One run's resources: its options, scratch folder and executor."""

import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, chdir, closing
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from fastmr.engine.executors.inline import InlineExecutor, ThreadExecutor
from fastmr.engine.history import History, Phase, Span
from fastmr.engine.options import Options
from fastmr.engine.parcel import Parcel, PickledParcel
from fastmr.engine.scratch import SCRATCH_PREFIX, KeptFolder, TemporaryFolder
from fastmr.engine.session import Session
from fastmr.engine.tasks import Done, Executor, ScratchFile, Task
from fastmr.engine.workspace import make_workspace
from fastmr.errors import FastmrError, RecordError, UsageError, as_job_error

if TYPE_CHECKING:
    from fastmr.engine.cluster.executor import RayExecutor

_unnamed_runs = itertools.count()  # a script that is run again makes the same calls in turn
_SLOW_REMOVAL_BYTES = 32 << 20


class Run:
    """A context manager. Call `start` once it is known where tasks should run.

    `output` tells this job's kept work from another's, under `resume`.
    """

    def __init__(self, options: Options, output: object = None) -> None:
        self.options = options
        self.planning = options  # what tasks are sized for; the first run's, when resuming
        self.classes: dict[str, type] = {}  # that values may refer to by name
        self.bad_records: list[RecordError] = []
        self.notes: dict[str, None] = {}  # for the user, as an ordered set
        self.history = History()
        self.keeps_scratch = False  # set when a result will go on using it
        self.shared_paths: list[tuple[str, str]] = []  # with names; all nodes must see them
        self.cleanup = ExitStack()
        self._key = os.fspath(output) if isinstance(output, str | os.PathLike) else ""
        self._kept: KeptFolder | None = None
        self._cluster: RayExecutor | None = None
        self._executor: Executor = InlineExecutor()
        self._pack: Callable[[Any], Parcel[Any]] = Parcel

    def __enter__(self) -> Self:
        if PickledParcel.is_unpacking:
            raise UsageError(
                "a module that workers import runs a job as it is imported; "
                'put that under `if __name__ == "__main__":`'
            )
        self.scratch = TemporaryFolder(self.options.tmp, SCRATCH_PREFIX)
        if self.options.resume:
            script = "" if self._key else f"{sys.argv[0]}:{next(_unnamed_runs)}"
            self._kept = KeptFolder(self.options.tmp, f"{os.getcwd()}:{self._key}:{script}")
        self.token = self._kept.token() if self._kept else os.urandom(16)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.cleanup.close()
        finally:
            if error or not self.keeps_scratch:
                self.scratch.remove()
            if self._kept:
                self._kept.release() if error else self._kept.remove()
        if isinstance(error, OSError) and not isinstance(error, FastmrError | BrokenPipeError):
            raise as_job_error(error) from error

    def start(self, inline: bool, threads: bool = False) -> None:
        """`inline` keeps the work in this process, which only fastmr's own code should ask for."""
        workspace = None
        if self.options.files:
            workspace = make_workspace(self.options.files, f"{self.scratch.path}/workspace")
        if self.options.executor == "ray":
            self._start_cluster(workspace)
        elif self.options.executor == "inline" or (
            inline and not (threads and self.options.workers > 1)
        ):
            self.options = self.planning = self.options._replace(workers=1)
            if workspace and not inline:
                self.cleanup.enter_context(chdir(workspace))
        elif inline:
            threaded = ThreadExecutor(self.options.workers)
            self._executor = self.cleanup.enter_context(closing(threaded))
        else:
            self._start_workers(workspace)

    def _start_workers(self, workspace: str | None) -> None:
        # Warm workers may hold an old version of the user's modules, which resuming must notice.
        session = None if self._kept else Session.current()
        pool = (session or self.cleanup.enter_context(Session())).pool
        pool.warm_up(self.options.workers, workspace, bool(session and session.may_fork))
        from fastmr.engine.packing import pack_for_workers

        self._executor, self._pack = pool, partial(pack_for_workers, self.classes, bool(session))
        if self._kept:
            from fastmr.engine.executors.resuming import ResumingExecutor
            from fastmr.engine.fingerprint import fingerprint
            from fastmr.engine.shipping import Shipper

            resuming = ResumingExecutor(pool, self._kept.path, self.options.files, self.history)
            self._executor, self._pack = resuming, Shipper(self.classes, fingerprint).pack
            self.planning = resuming.first_planning(self.options)

    def _start_cluster(self, workspace: str | None) -> None:
        from fastmr.engine.cluster.start import start_cluster
        from fastmr.engine.shipping import Shipper

        shipper = Shipper(self.classes, None)
        self._executor = self._cluster = start_cluster(self, workspace, shipper.imported_later)
        self._pack = shipper.pack

    @property
    def shares_scratch(self) -> bool:
        """Whether all tasks see the driver's scratch folder."""
        return self._cluster is None

    def origin_of(self, file: str) -> str | None:
        """The node that a scratch file is on; None off a cluster."""
        return self._cluster.origin_of(file) if self._cluster else None

    def discard(self, files: Iterable[str]) -> None:
        """These scratch files will not be needed again."""
        paths = [] if self._kept else list(files)
        if self._cluster:
            self._cluster.discard(paths)
            return
        if sum(map(os.path.getsize, paths)) < _SLOW_REMOVAL_BYTES:
            _remove(paths)
            return
        import threading

        count = min(self.options.workers, len(paths))
        for first in range(count):
            remover = threading.Thread(target=_remove, args=[paths[first::count]])
            remover.start()
            self.cleanup.callback(remover.join)

    def fetch(self, files: dict[str, int]) -> None:
        """Bring scratch files, listed with their sizes, into the driver's own scratch folder."""
        for path in list(files):
            local = ScratchFile(os.path.join(self.scratch.path, os.path.basename(path)))
            if self._cluster:
                self._cluster.fetch(path)
            elif path != local:
                os.link(path, local)
            files[local] = files.pop(path)

    def pack[T](self, value: T) -> Parcel[T]:
        """Prepare code or data that tasks will get."""
        return self._pack(value)

    def execute[T](
        self, phase: str, tasks: Sequence[Task[T]], on_done: Callable[[T], None] | None = None
    ) -> list[T]:
        """Run tasks, and return their results in order. `on_done` sees each as it comes."""
        options = self.options
        options.progress.start(phase, sum(task.weight for task in tasks))
        results: list[Any] = [None] * len(tasks)
        done, total, spans, start = [0] * len(tasks), 0, [], time.time()
        scratch = self.scratch.path if any(task.uses_scratch for task in tasks) else ""
        events = self._executor.run(tasks, options.workers, scratch, options.task_memory)
        with closing(events):
            for position, event in events:
                weight = tasks[position].weight
                if isinstance(event, Done):
                    results[position] = event.result
                    spans.append(event.span)
                    if on_done:
                        on_done(event.result)
                else:
                    weight = min(weight, event)
                total += weight - done[position]
                done[position] = weight
                options.progress.update(total)
        self.history.phases.append(Phase(Span(phase, start, time.time()), spans))
        return results


def _remove(paths: list[str]) -> None:
    for path in paths:
        os.remove(path)
