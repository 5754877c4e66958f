"""Runs tasks in the caller's process: for small built-in jobs, arrays in memory, and debugging."""

from collections.abc import Generator, Sequence
from typing import Any

from fastmr.engine.tasks import Attempt, Done, Task, attempt_task


def _ignore(weight: int) -> None:
    pass


class InlineExecutor:
    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done], None, None]:
        for position, task in enumerate(tasks):
            yield position, attempt_task(task, Attempt(scratch, memory, _ignore))


class ThreadExecutor:
    """For compiled tasks that release the GIL. Threads share memory, so affinity is moot."""

    def __init__(self, workers: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._pool = ThreadPoolExecutor(workers, "fastmr")

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done], None, None]:
        attempt = Attempt(scratch, memory, _ignore)
        yield from enumerate(self._pool.map(lambda task: attempt_task(task, attempt), tasks))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
