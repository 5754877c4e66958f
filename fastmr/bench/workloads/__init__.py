"""The standard workloads. Each module here has a list of them, `WORKLOADS`."""

import importlib
import os
import pkgutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastmr.bench.columns import Random


class Workload(NamedTuple):
    name: str
    summary: str
    size: int  # about how many bytes the input has at scale 1
    generate: Callable[[str, float, Random], None]  # (empty folder, scale, source of randomness)
    arguments: Callable[[list[str]], Sequence[str]]  # input files -> `fastmr ...`, less `-o DIR`
    check: Callable[[list[str], str], bool]  # (input files, output folder), without the engine
    output_size: int = 0  # at scale 1, where that is far more than the input

    def write_inputs(self, folder: str, scale: float = 1, seed: int = 0) -> list[str]:
        os.makedirs(folder)
        self.generate(folder, scale, np.random.default_rng(seed))
        return files_in(folder)


def files_in(folder: str) -> list[str]:
    """The data files of an input or output folder, in order."""
    return [
        os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[0] not in "._"
    ]


def output_lines(folder: str) -> list[bytes]:
    lines: list[bytes] = []
    for path in files_in(folder):
        with open(path, "rb") as file:
            lines += file.read().splitlines()
    return lines


def all_workloads() -> dict[str, Workload]:
    modules = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return {each.name: each for name in modules for each in importlib.import_module(name).WORKLOADS}
