"""Spill runs, whole or damaged: a range of their merge is right, or the damage is noticed."""

import io
import os
import tempfile

from fastmr._ext.serial.keys import dump_key
from fastmr._ext.shuffle.merge import merge_runs
from fastmr._ext.shuffle.runs import RunReader, RunWriter
from fastmr._ext.task.context import Context
from fastmr.errors import JobError
from tests.fuzz.case import Collected, assert_same

SEEDS = [
    b"",
    b"b 1\na 2\nb 3\n\n\0\nc\0 4",
    b"".join(b"a long shared prefix/%d,%d\n" % (number * 7 % 40, number) for number in range(60)),
    b"k" * 200 + b"\n" + b"k" * 130 + b"," + b"v" * 300,
]
_KEYS = [
    bytes,
    lambda raw: raw.decode(errors="surrogateescape"),
    lambda raw: int.from_bytes(raw[:40], signed=True),
    lambda raw: (raw[:3], len(raw) / 2),  # a whole float needs a hint
]


def check(case):
    as_key = case.choose(*_KEYS)
    lines = [line.partition(b",") for line in case.data.split(b"\n")]
    pairs = [(as_key(key), value) for key, _, value in lines]
    count, block_bytes = case.choose(1, 2, 3, 5), case.choose(1, 16, 100, 1 << 15)
    runs = [sorted(pairs[at::count], key=order) for at in range(count)]
    files = [run_bytes(run, block_bytes) for run in runs]
    lower = case.choose(b"", order(pairs[0]), order(pairs[0])[:-1])
    upper = case.choose(None, max(lower, order(pairs[-1])), max(lower, order(pairs[-1]) + b"\0"))
    is_whole = not damage(case, files[0])
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, str(at)) for at in range(count)]
        for path, content in zip(paths, files, strict=True):
            with open(path, "wb") as file:
                file.write(content)
        merged = Collected()
        try:
            merge_runs(paths, merged.context, lower, upper)
            expected = sorted((pair for run in runs for pair in run), key=order)
            expected = [pair for pair in expected if order(pair) >= lower]
            assert_same(
                merged.finish(), [pair for pair in expected if upper is None or order(pair) < upper]
            )
            assert all(size > 0 for _, size in RunReader(paths[0]).samples(4))
            assert_same(list(RunReader(paths[0])), runs[0])
        except JobError as error:
            assert not is_whole and "damaged" in str(error)


def order(pair):
    return dump_key(pair[0])[0]


def run_bytes(pairs, block_bytes):
    stream = io.BytesIO()
    writer = RunWriter(stream, 256 * block_bytes)
    context = Context(writer, {}, {}, 0, "")
    for pair in pairs:
        context.write(*pair)
    context.close()
    writer.close()
    return bytearray(stream.getvalue())


def damage(case, content):
    """As a disk might; never so as to forge a checksum. Returns whether it did any."""
    kind = case.choose(None, "flip", "zero", "cut", "drop", "repeat")
    size = case.choose(1, 8, 24, 64, 512)
    start = (case.choose(*range(256)) << 8 | case.choose(*range(256))) % len(content)
    stretch = content[start : start + size]
    changed = {
        "flip": bytes(byte ^ 1 << start % 8 for byte in stretch),
        "zero": bytes(len(stretch)),
        "drop": b"",
        "repeat": stretch * 2,
    }
    if kind == "cut":
        del content[start:]
    elif kind:
        content[start : start + size] = changed[kind]
    return kind is not None
