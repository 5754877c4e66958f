"""The same goals on other kinds of data, so that no fast path fits only one generator."""

import gzip
from pathlib import Path

import numpy as np

from bench.goals import Goal, classics, engine
from fastmr.bench.columns import integers, vocabulary, write_rows, zipf_ranks
from fastmr.bench.workloads.words import write_prose

SIZE = 400_000_000
DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")  # Debian's dict-gcide
URL = b"https://www.example.com/a/long/path/that/every/key/shares/"


def prose(path, size, random):
    """With single spaces and in UTF-8, which is all that DuckDB's query handles."""
    lines = gzip.decompress(DICTIONARY.read_bytes()).decode(errors="ignore").splitlines()
    text = "".join(" ".join(line.split()) + "\n" for line in lines if line.strip()).encode()
    Path(path).write_bytes(text * max(size // len(text), 1))


def chinese(path, size, random):
    codes = random.integers(0x4E00, 0x6000, (300_000, 4))
    words = [
        map(chr, row[:n]) for row, n in zip(codes, random.integers(1, 5, 300_000), strict=True)
    ]
    write_prose(path, size * 0.75, np.array(["".join(word).encode() for word in words]), random)


def crlf(path, size, random):
    write_prose(path, size, vocabulary(random, 1_000_000), random)
    Path(path).write_bytes(Path(path).read_bytes().replace(b"\n", b"\r\n"))


def urls(path, size, random):
    ends = vocabulary(random, 1_000_000)
    write_rows(path, size // 66, lambda n: (URL, ends[zipf_ranks(random, len(ends), n)], b"\n"))


def one_word(path, size, random):
    Path(path).write_bytes((b"again " * 11 + b"again\n") * (size // 72))


def small_files(path, size, random):
    known = vocabulary(random, 1_000_000)
    for number in range(10_000):
        write_prose(f"{path}{number:04}", size / 10_000, known, random)


def ascending(path, size, random):
    with open(path, "wb") as file:
        for numbers in np.array_split(np.arange(size // 100) + 10**9, 20):
            file.write(b"".join(np.strings.add(integers(numbers), b"-" * 89 + b"\n").tolist()))


def variant(goal, write, size):
    name = f"{goal.name}-{write.__name__.replace('_', '-')}"

    def generate(folder, scale, random):
        write(f"{folder}/in", int(size * scale), random)

    return Goal(name, goal.ratio, goal.workload._replace(name=name, generate=generate), goal.peers)


WORDS = [prose] * DICTIONARY.exists() + [chinese, crlf, urls, one_word, small_files]
GOALS = [
    *(variant(engine.GOALS[0], write, SIZE) for write in WORDS),
    *(variant(classics.GOALS[1], write, SIZE) for write in (ascending, urls, one_word)),
]
