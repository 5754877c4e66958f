"""Distinct pages per user in gzipped JSON Lines: a Python mapper and reducer."""

import gzip
import json
from collections import defaultdict

import numpy as np

from fastmr.bench.columns import Random, integers, join, vocabulary, zipf_ranks
from fastmr.bench.scripts import visitors
from fastmr.bench.workloads import Workload, output_lines

SHARDS = 8


def generate(folder: str, scale: float, random: Random) -> None:
    users, words = vocabulary(random, int(300_000 * scale) + 1, 6), vocabulary(random, 100_000)
    count = int(3_000_000 * scale) // SHARDS + 1
    for shard in range(SHARDS):
        page, *tags = (words[zipf_ranks(random, len(words), count)] for _ in range(3))
        text = join(
            *(b'{"time": ', integers(1_700_000_000 + random.integers(0, 86_400, count))),
            *(b', "user": "', random.choice(users, count), b'", "page": "/page/', page),
            *(b'", "status": ', np.where(random.random(count) < 0.9, b"200", b"404")),
            *(b', "bytes": ', integers(random.integers(0, 100_000, count))),
            *(b', "tags": ["', tags[0], b'", "', tags[1], b'"]}\n'),
        )
        with gzip.open(f"{folder}/events-{shard}.jsonl.gz", "wb", compresslevel=4) as file:
            file.write(text)


def check(inputs: list[str], output: str) -> bool:
    pages = defaultdict(set)
    for path in inputs:
        with gzip.open(path) as file:
            for event in map(json.loads, file):
                if event["status"] == 200:
                    pages[event["user"]].add(event["page"])
    return output_lines(output) == [
        f"{user}\t{len(pages[user])}".encode() for user in sorted(pages)
    ]


WORKLOADS = [
    Workload(
        "python-jsonl",
        "distinct pages of 300k users in 3M lines of JSONL.gz, by a Python mapper and reducer",
        90_000_000,
        generate,
        lambda inputs: ["run", visitors.__file__, *inputs],
        check,
    )
]
