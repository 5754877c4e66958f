"""Word count, built in and in Python."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from fastmr.bench.columns import Column, Random, vocabulary, write_rows, zipf_ranks
from fastmr.bench.scripts import words
from fastmr.bench.workloads import Workload, output_lines

BYTES_PER_WORD = 6.4


def write_prose(path: str, size: float, known: Column, random: Random) -> None:
    """Words with Zipf's frequencies, twelve to a line on average."""
    write_rows(
        path,
        max(1, int(size / BYTES_PER_WORD)),
        lambda count: (
            known[zipf_ranks(random, len(known), count)],
            np.where(random.random(count) < 1 / 12, b"\n", b" "),
        ),
    )


def generate(size: int, folder: str, scale: float, random: Random) -> None:
    known = vocabulary(random, min(1_000_000, int(size * scale) + 1))
    write_prose(f"{folder}/words.txt", size * scale, known, random)


def three_lines(folder: str, scale: float, random: Random) -> None:
    Path(folder, "words.txt").write_text("one fish\ntwo fish\nred fish\n")


def check(inputs: list[str], output: str) -> bool:
    counts = Counter[bytes]()
    with open(inputs[0], "rb") as file:
        while lines := file.readlines(1 << 20):
            counts.update(b"".join(lines).split())
    return output_lines(output) == [b"%s\t%d" % pair for pair in sorted(counts.items())]


WORKLOADS = [
    Workload(
        "wordcount",
        "word count, 1M distinct words",
        400_000_000,
        partial(generate, 400_000_000),
        lambda inputs: ["wordcount", *inputs],
        check,
    ),
    Workload(
        "wordcount-tiny",
        "word count of three lines",
        27,
        three_lines,
        lambda inputs: ["wordcount", *inputs],
        check,
    ),
    Workload(
        "python-words",
        "word count by a Python mapper and Sum()",
        100_000_000,
        partial(generate, 100_000_000),
        lambda inputs: ["run", words.__file__, *inputs],
        check,
    ),
]
