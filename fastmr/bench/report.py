"""What a benchmark found, and its JSON file."""

import json
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

from fastmr.bench.host import Host
from fastmr.errors import UsageError


class Settings(NamedTuple):
    """All that must be equal for two reports to compare."""

    size: int | None  # None: each workload's standard size
    workers: int | None
    memory: int | None


class Measurement(NamedTuple):
    input_bytes: int
    seconds: list[float]
    peak_memory: list[float]  # bytes

    @property
    def throughput(self) -> list[float]:
        return [self.input_bytes / seconds for seconds in self.seconds]


class Report(NamedTuple):
    host: Host
    settings: Settings
    workloads: dict[str, Measurement]

    def save(self, path: Path) -> None:
        content = {
            "host": self.host._asdict(),
            "settings": self.settings._asdict(),
            "workloads": {name: each._asdict() for name, each in self.workloads.items()},
        }
        path.write_text(json.dumps(content, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            workloads = {name: Measurement(**each) for name, each in content["workloads"].items()}
            if not all(min(*each.seconds, *each.peak_memory) > 0 for each in workloads.values()):
                raise ValueError("a measurement is not positive")
            return cls(Host(**content["host"]), Settings(**content["settings"]), workloads)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise UsageError(f"{path} is not from `fastmr bench --json`: {error!r}") from None


def spread(samples: list[float]) -> float:
    """Half the range, as a share of the median."""
    return (max(samples) - min(samples)) / 2 / median(samples)
