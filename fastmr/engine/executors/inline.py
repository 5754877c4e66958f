"""Runs tasks in the caller's process: for small built-in jobs, arrays in memory, and debugging."""

from collections.abc import Generator, Sequence
from typing import Any

from fastmr.engine.tasks import Attempt, Done, Task, attempt_task


def _run(task: Task[Any], scratch: str, memory: int) -> Done:
    return attempt_task(task, Attempt(scratch, memory, lambda weight: None, {}))


class InlineExecutor:
    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        for position, task in enumerate(tasks):
            yield position, _run(task, scratch, memory)


class ThreadExecutor:
    """For compiled tasks that release the GIL. Threads share memory, so affinity is moot."""

    def __init__(self, workers: int) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._pool = ThreadPoolExecutor(workers - 1, "fastmr")  # the caller's thread works too

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        offered = [self._pool.submit(_run, task, scratch, memory) for task in tasks[1:]]
        taken = {}
        for position, task in enumerate(tasks):
            if position == 0 or offered[position - 1].cancel():
                yield position, _run(task, scratch, memory)
            else:
                taken[position] = offered[position - 1]
            for finished in [number for number, future in taken.items() if future.done()]:
                yield finished, taken.pop(finished).result()
        for position, future in taken.items():
            yield position, future.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
