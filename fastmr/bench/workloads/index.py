"""An inverted index of 200 files."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from fastmr.bench.columns import Random, vocabulary
from fastmr.bench.workloads import Workload, output_lines
from fastmr.bench.workloads.words import write_prose

SIZE, FILES = 150_000_000, 200


def generate(folder: str, scale: float, random: Random) -> None:
    known = vocabulary(random, min(1_000_000, int(SIZE * scale) + 1))
    for number in range(FILES):
        write_prose(f"{folder}/doc{number:03}.txt", SIZE * scale / FILES, known, random)


def check(inputs: list[str], output: str) -> bool:
    postings = defaultdict(list)
    for path in inputs:
        name = os.path.basename(path).encode()
        for word, count in Counter(Path(path).read_bytes().split()).items():
            postings[word].append(b"(%s,%d)" % (name, count))
    return output_lines(output) == [
        b"%s\t%s" % (w, b" ".join(postings[w])) for w in sorted(postings)
    ]


WORKLOADS = [
    Workload("index", "inverted index of 200 files", SIZE, generate, lambda i: ["index", *i], check)
]
