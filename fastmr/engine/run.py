"""One run's resources: its options, scratch folder and executor."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, chdir, closing
from typing import Any, Self, TypeVar

from fastmr.engine.executors.inline import InlineExecutor, ThreadExecutor
from fastmr.engine.history import History, Phase, Span
from fastmr.engine.options import Options
from fastmr.engine.parcel import Parcel
from fastmr.engine.scratch import TemporaryFolder
from fastmr.engine.session import Session
from fastmr.engine.tasks import Done, Executor, Task
from fastmr.engine.workspace import make_workspace
from fastmr.errors import FastmrError, RecordError, as_job_error

T = TypeVar("T")


class Run:
    """A context manager. Call `start` once it is known where tasks should run."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.classes: dict[str, type] = {}  # that values may refer to by name
        self.bad_records: list[RecordError] = []
        self.notes: dict[str, None] = {}  # for the user, as an ordered set
        self.history = History()
        self.keeps_scratch = False  # set when a result will go on using it
        self.cleanup = ExitStack()
        self._executor: Executor = InlineExecutor()
        self._pack: Callable[[Any], Parcel[Any]] = Parcel

    def __enter__(self) -> Self:
        self.scratch = TemporaryFolder(self.options.tmp, ".fastmr-scratch-")
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.cleanup.close()
        finally:
            if error or not self.keeps_scratch:
                self.scratch.remove()
        if isinstance(error, OSError) and not isinstance(error, FastmrError | BrokenPipeError):
            raise as_job_error(error) from error

    def start(self, inline: bool, threads: bool = False) -> None:
        """`inline` keeps the work in this process, which only fastmr's own code should ask for."""
        workspace = None
        if self.options.files:
            workspace = make_workspace(self.options.files, f"{self.scratch.path}/workspace")
        if self.options.executor == "inline" or (inline and not threads):
            self.options = self.options._replace(workers=1)
            if workspace and not inline:
                self.cleanup.enter_context(chdir(workspace))
        elif inline:
            self._executor = self.cleanup.enter_context(
                closing(ThreadExecutor(self.options.workers))
            )
        else:
            self._start_workers(workspace)

    def _start_workers(self, workspace: str | None) -> None:
        pool = (Session.current() or self.cleanup.enter_context(Session())).pool
        pool.warm_up(self.options.workers, workspace)
        from fastmr.engine.shipping import Shipper  # slow to import, so while the workers boot

        self._executor, self._pack = pool, Shipper(self.classes).pack

    def pack(self, value: T) -> Parcel[T]:
        """Prepare code or data that tasks will get."""
        return self._pack(value)

    def execute(
        self, phase: str, tasks: Sequence[Task[T]], on_done: Callable[[T], None] | None = None
    ) -> list[T]:
        """Run tasks, and return their results in order. `on_done` sees each as it comes."""
        options = self.options
        options.progress.start(phase, sum(task.weight for task in tasks))
        results: list[Any] = [None] * len(tasks)
        done, total, spans, start = [0] * len(tasks), 0, [], time.time()
        events = self._executor.run(tasks, options.workers, self.scratch.path, options.task_memory)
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
