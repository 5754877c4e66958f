"""Inputs that make naive programs quadratic, or use up their memory. For `bench.scaling`."""

from pathlib import Path

import numpy as np

from fastmr.bench.columns import vocabulary, write_rows, zipf_ranks
from fastmr.bench.workloads import Workload


def one_line(folder, scale, random):
    """100 MB of words, with no line break."""
    words = vocabulary(random, 1_000_000)
    count = int(15_600_000 * scale)
    write_rows(f"{folder}/in", count, lambda n: (words[zipf_ranks(random, len(words), n)], b" "))


def tiny_files(folder, scale, random):
    """10,000 files of one line each."""
    for number in range(int(10_000 * scale)):
        Path(folder, f"{number}.txt").write_text(f"line {number}\n")


def shared_prefix(folder, scale, random):
    """100 MB of distinct keys, whose first 500 bytes are the same."""

    def keys(count):
        return (
            b"/" * 500,
            random.integers(97, 123, (count, 11), np.uint8).view("S11").ravel(),
            b"\n",
        )

    write_rows(f"{folder}/in", int(200_000 * scale), keys)


def colliding(folder, scale, random):
    """2M distinct keys that Hadoop's hash cannot tell apart, and so sends to one part."""

    def keys(count):
        return random.choice(np.array([b"Aa", b"BB"]), (count, 32)).view("S64").ravel(), b"\n"

    write_rows(f"{folder}/in", int(2_000_000 * scale), keys)


def workload(generate, command, *options):
    name = f"{command}-{generate.__name__.replace('_', '-')}"

    def arguments(inputs):
        return [command, str(Path(inputs[0]).parent), *options]

    return Workload(name, generate.__doc__, 0, generate, arguments, None)


WORKLOADS = [
    workload(one_line, "wordcount"),
    workload(tiny_files, "wordcount"),
    workload(shared_prefix, "wordcount"),
    workload(shared_prefix, "sort"),
    workload(colliding, "wordcount", "--reducers=2"),
]
