"""Sorting 100-byte lines."""

import zlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fastmr.bench.columns import Random, write_rows
from fastmr.bench.workloads import Workload, files_in

SIZE = 1_000_000_000


def generate(folder: str, scale: float, random: Random) -> None:
    write_rows(
        f"{folder}/lines.txt",
        int(SIZE * scale / 100) + 1,
        lambda count: (random.integers(48, 91, (count, 99), np.uint8).view("S99").ravel(), b"\n"),
    )


def _lines(paths: list[str]) -> Iterator[bytes]:
    for path in paths:
        with open(path, "rb") as file:
            yield from file


def check(inputs: list[str], output: str) -> bool:
    """In order, and by their checksums the same lines."""
    parts = files_in(output)
    in_order = all(first <= second for first, second in pairwise(_lines(parts)))
    return in_order and sum(map(zlib.crc32, _lines(parts))) == sum(map(zlib.crc32, _lines(inputs)))


WORKLOADS = [
    Workload("sort", "sort of 100-byte lines", SIZE, generate, lambda i: ["sort", *i], check)
]
