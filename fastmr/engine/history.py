"""What happened in a run, for reports and advice."""

from typing import NamedTuple

HEAVY_KEYS = 5


class Span(NamedTuple):
    """A phase, or a task within one. Times are seconds since the epoch."""

    name: str
    start: float
    end: float
    worker: str = ""
    peak_memory: int = 0  # of the worker's process, so far


class Phase(NamedTuple):
    span: Span
    tasks: list[Span]


class History:
    def __init__(self) -> None:
        self.phases: list[Phase] = []
        self.heaviest_keys: list[tuple[int, str]] = []  # (values at the reducer, repr of the key)
        self.idle_workers = 0  # during the reduce, because a part could not be shared
        self.reused_tasks = 0  # from an earlier run, under `resume`

    def weigh(self, keys: list[tuple[int, str]]) -> None:
        merged = sorted(self.heaviest_keys + keys, key=lambda entry: -entry[0])
        self.heaviest_keys = merged[:HEAVY_KEYS]

    def seconds(self, phase: str) -> float:
        return sum(span.end - span.start for span, _ in self.phases if span.name == phase)
