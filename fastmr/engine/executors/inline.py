"""Runs tasks in the caller's process: for small built-in jobs, and for debugging."""

from collections.abc import Generator, Sequence
from typing import Any

from fastmr.engine.tasks import Attempt, Done, Task


class InlineExecutor:
    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done], None, None]:
        attempt = Attempt(scratch, memory, lambda weight: None)
        for position, task in enumerate(tasks):
            yield position, Done(task.run(attempt))
