"""One run's resources: its options, scratch folder and executor."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any, Self, TypeVar

from fastmr.engine.executors.inline import InlineExecutor
from fastmr.engine.options import Options
from fastmr.engine.parcel import Parcel
from fastmr.engine.scratch import TemporaryFolder
from fastmr.engine.session import Session
from fastmr.engine.tasks import Done, Executor, Task
from fastmr.errors import FastmrError, RecordError, as_job_error

T = TypeVar("T")


class Run:
    """A context manager. Call `start` once it is known where tasks should run."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.classes: dict[str, type] = {}  # that values may refer to by name
        self.bad_records: list[RecordError] = []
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

    def start(self, inline: bool) -> None:
        """`inline` keeps the work in this process, which only trusted, quick work should do."""
        if inline:
            self.options = self.options._replace(workers=1)
            return
        pool = (Session.current() or self.cleanup.enter_context(Session())).pool
        pool.warm_up(self.options.workers)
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
        done, total = [0] * len(tasks), 0
        events = self._executor.run(tasks, options.workers, self.scratch.path, options.task_memory)
        with closing(events):
            for position, event in events:
                weight = tasks[position].weight
                if isinstance(event, Done):
                    results[position] = event.result
                    if on_done:
                        on_done(event.result)
                else:
                    weight = min(weight, event)
                total += weight - done[position]
                done[position] = weight
                options.progress.update(total)
        return results
