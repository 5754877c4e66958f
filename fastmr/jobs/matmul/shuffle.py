"""Adds up cells that went through the engine's sort: an operand's, or a join's products."""

import os
from collections.abc import Sequence
from functools import cached_property

from fastmr._ext.matmul.cells import CellSink
from fastmr._ext.matmul.records import CellDecoder, segment_bits_for
from fastmr._ext.shuffle.buffer import SortBuffer
from fastmr._ext.shuffle.merge import merge_runs
from fastmr._ext.shuffle.records import Sink
from fastmr.engine.collector import SORT_BUFFER_BYTES
from fastmr.engine.merging import MergeTask
from fastmr.engine.spills import Spill, Spiller
from fastmr.engine.tasks import Attempt, ScratchFile, Task
from fastmr.jobs.matmul.matrix import Room, StoredBlock, storing


def segment_bits(task_memory: int) -> int:
    return segment_bits_for(task_memory // 16)


def _add_up(
    runs: Sequence[str], bits: int, out: CellSink, lower: bytes = b"", upper: bytes | None = None
) -> None:
    decoder = CellDecoder(out, bits)
    merge_runs(runs, decoder, lower, upper)
    decoder.close()


class PackTask(Task[list[StoredBlock]]):
    """Makes blocks of a range of keys, which is about `size` bytes of the runs."""

    resumable = True

    def __init__(
        self,
        runs: list[ScratchFile],
        lower: bytes,
        upper: bytes | None,
        size: int,
        bits: int,
        is_float: bool,
    ) -> None:
        self._runs, self._keys, self.weight = runs, (lower, upper), size
        self._bits, self._is_float = bits, is_float

    def __str__(self) -> str:
        return "the packing of rows"

    def run(self, attempt: Attempt) -> list[StoredBlock]:
        blocks: list[StoredBlock] = []
        with storing(attempt, self._is_float, Room(), blocks) as out:
            _add_up(self._runs, self._bits, out, *self._keys)
        return blocks


class LocalShuffle:
    """One task's own sort, on disk, of cells that it cannot put in order in memory."""

    def __init__(self, attempt: Attempt, memory: int) -> None:
        self._attempt, self._memory, self._spiller = attempt, memory, Spiller(attempt)
        self.segment_bits = segment_bits(attempt.memory)
        self._fan_in = min(max(memory >> 19, 4), 256)  # a run keeps about 512 KiB resident

    @cached_property
    def sink(self) -> Sink:
        return SortBuffer(min(self._memory, SORT_BUFFER_BYTES), self._spiller.open)

    def drain(self, out: CellSink) -> None:
        self.sink.close()
        spills, fan_in = self._spiller.spills, self._fan_in
        while len(spills) > fan_in:
            spills[:] = [
                self._merge(spills[start : start + fan_in])
                for start in range(0, len(spills), fan_in)
            ]
        _add_up([spill.path for spill in spills], self.segment_bits, out)
        _remove(spills)
        spills.clear()

    def _merge(self, spills: list[Spill]) -> Spill:
        merged = MergeTask(spills).run(self._attempt)
        _remove(spills)
        return merged


def _remove(spills: list[Spill]) -> None:
    for spill in spills:
        os.remove(spill.path)
