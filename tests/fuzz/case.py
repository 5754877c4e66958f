"""One input of the fuzzer, and the means to feed it to a reader."""

import io
import re

from fastmr._ext.task.context import Context
from fastmr._ext.task.writers import ObjectWriter
from fastmr.formats.base import Split
from fastmr.formats.storage.base import Location, Store

CHOICE_BYTES = 10
BOM = b"\xef\xbb\xbf"
_LONG_BYTES = 40 << 10  # more than any reader scans in one step


class Case:
    """The first bytes make the target's choices, and the rest is its `data`."""

    def __init__(self, raw):
        self._choices, self.data = iter(raw[:CHOICE_BYTES]), raw[CHOICE_BYTES:]

    def choose(self, *options):
        return options[next(self._choices, 0) % len(options)]

    def sometimes_long(self):
        """The data; rarely repeated, as long inputs are slow."""
        is_long = next(self._choices, 0) == 0xA5
        return self.data * (_LONG_BYTES // (len(self.data) + 64) + 1 if is_long else 1)

    def file(self, data, name="input"):
        """Its reads are short, so that a small file also has many blocks."""
        read_size = max(self.choose(1 << 20, 1 << 20, 61, 7, 1), len(data) // 64)
        file = Split(Location(_OneFile(data, read_size), name), len(data))
        file.rejected = rejected = []
        file.on_reject = lambda error: rejected.append(error.line)
        return file

    def split_size(self, data):
        return len(data) // self.choose(1, 2, 3, 7) + 1


class _OneFile(Store):
    def __init__(self, data, read_size):
        self._data, self._read_size = data, read_size

    def open(self, file, on_read=None, end=None):
        if self._read_size >= len(self._data):
            return io.BufferedReader(io.BytesIO(self._data))
        stream = _Trickle(self._data)
        stream.read_size = self._read_size
        return stream


class _Trickle(io.BytesIO):
    def readinto(self, buffer):
        return super().readinto(memoryview(buffer)[: self.read_size])

    def peek(self, size):
        return self.getvalue()[self.tell() :][:size]


class Collected(list):
    """The records that are written to its `context`."""

    def __init__(self):
        self.context = Context(ObjectWriter(self), {}, {}, 1 << 20, "")

    def write(self, key, value):
        self.append((key, value))

    def finish(self):
        self.context.close()
        self.context = None  # ends the cycle
        return self


def cut_lines(data, delimiter=None):
    """(line number, offset, bytes) for each line."""
    ends = rb"(\r\n|\r|\n)" if delimiter is None else b"(" + re.escape(delimiter) + b")"
    pieces = [*re.split(ends, data.removeprefix(BOM)), b""]
    lines, offset = [], len(BOM) * data.startswith(BOM)
    for line, end in zip(pieces[::2], pieces[1::2], strict=True):
        if line or end:
            lines.append((len(lines) + 1, offset if lines else 0, line))
        offset += len(line + end)
    return lines


def decoded(line, encoding="utf-8", errors="strict"):
    try:
        return line.decode(encoding, errors)
    except UnicodeDecodeError:
        return None


def take_rejected(file):
    """The lines of the bad records since the last call."""
    lines = sorted(file.rejected)
    file.rejected.clear()
    return lines


def assert_same(found, expected):
    """Tells 1 from 1.0 and 0.0 from -0.0, and takes NaN to equal itself."""
    found, expected = repr(found), repr(expected)
    assert found == expected, f"\nfound    {found[:2000]}\nexpected {expected[:2000]}"
