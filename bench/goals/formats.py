"""JSON Lines and compressed text."""

from functools import partial
from pathlib import Path

from bench.goals import Goal, peer
from fastmr.bench.workloads import events, words
from fastmr.formats.compression import codec_named

[EVENTS] = events.WORKLOADS


def write_compressed(codec, folder, scale, random):
    """As one file, which leaves fastmr a single worker."""
    words.generate(100_000_000, folder, scale, random)
    plain = Path(folder, "words.txt")
    Path(f"{plain}{codec.extension}").write_bytes(codec.compress(plain.read_bytes()))
    plain.unlink()


def compressed_words(codec):
    name, generate = f"wordcount-{codec}", partial(write_compressed, codec_named(codec))
    workload = words.WORKLOADS[0]._replace(name=name, generate=generate)
    return Goal(name, 1, workload, {"chdb": peer("wordcount", "chdb")})


GOALS = [
    Goal("python-jsonl", 2, EVENTS, {"multiprocessing": peer("formats", "multiprocessing")}),
    Goal("python-jsonl-dask", 3, EVENTS, {"Dask": peer("formats", "dask")}),
    compressed_words("gzip"),
    compressed_words("zstd"),
    compressed_words("xz"),
]
