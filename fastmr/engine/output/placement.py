"""Lets several tasks write one part file, each at its own offset, with no joining pass.

A task buffers its piece and posts the size in a ledger file. Once the sizes before it are all
there, it knows its offset. A piece that is too large, or would have to wait long, goes to a
file of its own, which a PlaceTask copies in at the end.
"""

import io
import mmap
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from fastmr._ext.base.system import preallocate, start_writeback
from fastmr.engine.output.slots import Piece, Slot
from fastmr.engine.scratch import naming_full_disk
from fastmr.engine.tasks import Attempt, ScratchFile, Task
from fastmr.errors import JobError

_MAX_BUFFER_BYTES = 256 << 20
_COPY_BYTES = 1 << 20
_POLL_SECONDS = 0.0001


class SharedSlot(Slot):
    """Piece number `position` of the part that is being built at `path`."""

    def __init__(self, part: str, path: str, ledger: str, position: int) -> None:
        self.part, self._path, self._ledger, self._position = part, path, ledger, position

    @contextmanager
    def open(self, attempt: Attempt, pieces: list[Piece], head: bytearray) -> Iterator[IO[bytes]]:
        started = time.monotonic()
        spare = ScratchFile(attempt.new_path("piece"))
        with naming_full_disk(spare), _Holder(_buffer(attempt), spare) as holder:
            yield holder  # type: ignore[misc]
            patience = 0 if holder.file else time.monotonic() - started
            offset = self._claim(holder.size - len(head), patience)
            if offset is None or holder.file or (head and holder.size == len(head)):
                holder.overflow()
            else:
                with memoryview(holder.buffer) as view:
                    if head:  # all pieces with records have the same one, or the job fails
                        _write_at(self._path, view[: len(head)], 0)
                    _write_at(self._path, view[len(head) : holder.size], len(head) + offset)
        pieces.append(
            Piece(self.part, spare if holder.file else None, holder.size, "", bytes(head))
        )

    def _claim(self, size: int, patience: float) -> int | None:
        """Post this piece's size, and return its offset if that is known in time."""
        deadline = time.monotonic() + patience
        entry = (size + 1).to_bytes(8, "little")  # zero means not yet
        ledger = os.open(self._ledger, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if os.pread(ledger, 8, 8 * self._position) not in (b"", bytes(8), entry):
                raise JobError(
                    f"a worker died while writing {self.part}, and the reducer gave other output "
                    "the second time; it must be deterministic to be retried"
                )
            os.pwrite(ledger, entry, 8 * self._position)
            posted = None
            # Read until two reads agree, since one may see half of a concurrent write.
            while (seen := os.pread(ledger, 8 * self._position, 0)) != posted:
                if 0 not in memoryview(seen).cast("Q"):
                    posted = seen
                elif time.monotonic() < deadline:
                    time.sleep(_POLL_SECONDS)
                else:
                    return None
            return sum(memoryview(seen).cast("Q")) - self._position
        finally:
            os.close(ledger)


def _buffer(attempt: Attempt) -> mmap.mmap:
    capacity = min(attempt.memory * 3 // 8, _MAX_BUFFER_BYTES)
    buffer: mmap.mmap | None = attempt.leftovers.get(_Holder)
    if buffer is None or len(buffer) != capacity:
        buffer = attempt.leftovers[_Holder] = mmap.mmap(-1, capacity, mmap.MAP_PRIVATE)
        with suppress(AttributeError, OSError):
            buffer.madvise(mmap.MADV_HUGEPAGE)
    buffer.seek(0)
    return buffer


class _Holder(io.RawIOBase):
    """Keeps what is written in memory, or once that is full in a file."""

    def __init__(self, buffer: mmap.mmap, path: str) -> None:
        self.buffer = buffer
        self.file: IO[bytes] | None = None
        self.size, self._path = 0, path

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        size = memoryview(data).nbytes
        if not self.file and self.size + size > len(self.buffer):
            self.overflow()
        (self.file or self.buffer).write(data)
        self.size += size
        return size

    def overflow(self) -> None:
        if not self.file:
            self.file = open(self._path, "xb")  # noqa: SIM115
            self.file.write(memoryview(self.buffer)[: self.size])

    def close(self) -> None:
        super().close()
        if self.file:
            self.file.close()


def _write_at(path: str, data: memoryview, offset: int) -> None:
    with naming_full_disk(path), open(path, "r+b") as file:
        preallocate(file.fileno(), offset, len(data))
        file.seek(offset)
        file.write(data)
        file.flush()
        if data:
            start_writeback(file.fileno(), offset, len(data))


class PlaceTask(Task[None]):
    """Copies a piece from its own file into its part."""

    def __init__(self, piece: Piece, path: str, offset: int) -> None:
        self._piece, self._path, self._offset, self.weight = piece, path, offset, piece.size

    def __str__(self) -> str:
        return f"the writing of {os.path.basename(self._path)}"

    def run(self, attempt: Attempt) -> None:
        offset = self._offset
        with self._piece.open() as piece:
            while data := piece.read(_COPY_BYTES):
                _write_at(self._path, memoryview(data), offset)
                offset += len(data)
        if offset != self._offset + self._piece.size:
            raise JobError(f"{self._piece.path} changed size before it was put in its part")
