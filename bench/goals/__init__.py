"""The speed goals. Each module here has a list of them, `GOALS`."""

import importlib
import math
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fastmr.bench.timing import FASTMR, bytes_to_warm, time_command
from fastmr.bench.workloads import Workload, files_in

# Runs one side on (input files, output path), and returns its seconds.
Side = Callable[[list[str], str], float]


def peer(module: str, name: str, *settings: object) -> Side:
    """The function `name(inputs, output, *settings)` of bench/peers/`module`.py, as a process."""
    command = [sys.executable, "-m", "bench.peers", module, name, *map(str, settings), "--"]
    return lambda inputs, output: time_command([*command, *inputs, output], bytes_to_warm(inputs))


def command_line(workload: Workload, *extra: str) -> Side:
    return lambda inputs, output: time_command(
        [*FASTMR, *workload.arguments(inputs), *extra, "-o", output], bytes_to_warm(inputs)
    )


def read_output(path: str) -> bytes:
    paths = files_in(path) if Path(path).is_dir() else [path]
    return b"".join(Path(each).read_bytes() for each in paths)


def same_bytes(ours: str, theirs: str) -> bool:
    return read_output(ours) == read_output(theirs)


def same_numbers(ours: str, theirs: str, tolerance: float = 1e-9) -> bool:
    """Equal text, but for numbers that are rounded or spelled another way."""

    def close(left: bytes, right: bytes) -> bool:
        return left == right or math.isclose(
            float(left), float(right), rel_tol=tolerance, abs_tol=tolerance
        )

    left, right = (re.split(rb"[\t\n,]", read_output(path)) for path in (ours, theirs))
    return len(left) == len(right) and all(map(close, left, right, strict=True))


class Goal(NamedTuple):
    name: str
    ratio: float  # to reach: the fastest peer's time over fastmr's
    workload: Workload
    peers: dict[str, Side]
    agree: Callable[[str, str], bool] = same_bytes  # (fastmr's output, a peer's)
    ours: Side | None = None  # by default, the workload's command line


def all_goals() -> dict[str, Goal]:
    modules = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return {goal.name: goal for name in modules for goal in importlib.import_module(name).GOALS}
