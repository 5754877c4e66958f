"""Averages of `name score` lines."""

import math
from collections import defaultdict
from functools import partial

from fastmr.bench.columns import Random, integers, vocabulary, write_rows
from fastmr.bench.workloads import Workload, output_lines


def generate(lines: int, names: int, folder: str, scale: float, random: Random) -> None:
    known = vocabulary(random, int(names * min(scale, 1)) + 1, 4, 14)
    write_rows(
        f"{folder}/scores.txt",
        int(lines * scale) + 1,
        lambda count: (
            random.choice(known, count),
            b" ",
            integers(random.integers(0, 101, count)),
            b".",
            integers(random.integers(0, 10, count)),
            b"\n",
        ),
    )


def check(inputs: list[str], output: str) -> bool:
    totals, counts = defaultdict[bytes, float](float), defaultdict[bytes, int](int)
    with open(inputs[0], "rb") as file:
        for name, score in map(bytes.split, file):
            totals[name] += float(score)
            counts[name] += 1
    means = [line.split() for line in output_lines(output)]
    return [name for name, _ in means] == sorted(counts) and all(
        math.isclose(float(mean), totals[name] / counts[name]) for name, mean in means
    )


WORKLOADS = [
    Workload(
        name,
        summary,
        size,
        partial(generate, lines, names),
        lambda inputs: ["average", *inputs],
        check,
    )
    for name, summary, size, lines, names in (
        ("average", "average of 50M lines, 10k names", 800_000_000, 50_000_000, 10_000),
        ("average-many", "average of 20M lines, 5M names", 320_000_000, 20_000_000, 5_000_000),
    )
]
