"""Sorted runs in the scratch folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fastmr._ext.base.system import preallocate
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.shuffle.runs import RunReader, RunWriter
from fastmr.engine.scratch import naming_full_disk
from fastmr.engine.tasks import Attempt, ScratchFile

_MIN_SAMPLES = 256
_PREALLOCATED_FROM = 1 << 20


class Spill(NamedTuple):
    """What the driver learns of a run."""

    path: ScratchFile
    size: int
    records: int
    samples: list[tuple[bytes, int]]  # (start of a key, bytes from there to the next sample)


class Spiller:
    """Writes an attempt's runs, and lists them."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self.spills: list[Spill] = []

    @contextmanager
    def open(self, expected_size: int) -> Iterator[Sink]:
        path = self._attempt.new_path("run")
        with naming_full_disk(path), open(path, "xb") as stream:
            if expected_size >= _PREALLOCATED_FROM:
                preallocate(stream.fileno(), 0, expected_size)
            writer = RunWriter(stream, expected_size)
            yield writer
            writer.close()
            size = stream.truncate()  # which frees what was set aside in vain
        samples = RunReader(path).samples(max(_MIN_SAMPLES, size >> 20))
        self.spills.append(Spill(ScratchFile(path), size, writer.records, samples))
