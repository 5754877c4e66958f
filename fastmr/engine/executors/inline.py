"""Runs tasks in the caller's process: for small built-in jobs, arrays in memory, and debugging."""

from collections.abc import Generator, Sequence
from typing import Any

from fastmr.engine.tasks import Attempt, Done, Task, attempt_task


def _run(task: Task[Any], scratch: str, memory: int) -> Done:
    return attempt_task(task, Attempt(scratch, memory, lambda weight: None, {}))


class InlineExecutor:
    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done], None, None]:
        for position, task in enumerate(tasks):
            yield position, _run(task, scratch, memory)


class ThreadExecutor:
    """For compiled tasks that release the GIL. Threads share memory, so affinity is moot."""

    def __init__(self, workers: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._pool = ThreadPoolExecutor(workers, "fastmr")

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done], None, None]:
        yield from enumerate(self._pool.map(lambda task: _run(task, scratch, memory), tasks))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
