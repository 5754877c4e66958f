"""Where one task writes its output."""

import copy
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self

from fastmr._ext.base.system import start_writeback
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.writers import ObjectWriter
from fastmr.engine.scratch import naming_full_disk, unique_name
from fastmr.engine.tasks import Attempt, ScratchFile
from fastmr.formats.base import OutputFormat

_WRITEBACK_BYTES = 8 << 20


class Piece(NamedTuple):
    """What one task wrote of a part."""

    part: str  # the name of the part's file
    path: str | None  # None if it is in that file already
    size: int
    name: str = ""  # of the named output that it belongs to
    head: bytes = b""  # what it starts with, and a file must have only once
    skip: int = 0  # bytes at the start of `path` that are left out, and not counted in `size`
    sections: tuple[Any, ...] = ()  # see formats/inferring.py

    def open(self) -> IO[bytes]:
        assert self.path is not None
        file = open(self.path, "rb")  # noqa: SIM115
        file.seek(self.skip)
        return file


class Slot:
    """A file of the task's own: in `folder`, and so bound for the disk, or else in scratch."""

    name = ""

    def __init__(self, part: str, folder: str | None) -> None:
        self.part, self._folder = part, folder

    def named(self, name: str) -> Self:
        """The slot of a named output, if this one's part is a file name less that name."""
        slot = copy.copy(self)
        slot.part, slot.name = name + self.part, name
        return slot

    @contextmanager
    def open(self, attempt: Attempt, pieces: list[Piece], head: bytearray) -> Iterator[IO[bytes]]:
        """A stream to write to. Once it is complete, its Piece is added to `pieces`.

        By then the caller has filled in the piece's `head`.
        """
        if self._folder:
            path = os.path.join(self._folder, unique_name("piece-"))
        else:
            path = ScratchFile(attempt.new_path("piece"))
        file = (_EagerFile if self._folder else io.FileIO)(path, "x")
        with naming_full_disk(path), io.BufferedWriter(file) as stream:
            yield stream
        pieces.append(Piece(self.part, path, os.path.getsize(path), self.name, bytes(head)))


class _EagerFile(io.FileIO):
    """Sends data on to the disk while the task still computes."""

    _unsent = 0

    def write(self, data: Any) -> int:
        count = super().write(data)
        self._unsent += count
        if self._unsent >= _WRITEBACK_BYTES:
            start_writeback(self.fileno(), 0, 0)
            self._unsent = 0
        return count


@contextmanager
def writing(
    slot: Slot, output_format: OutputFormat, attempt: Attempt, pieces: list[Piece]
) -> Iterator[Sink]:
    """The sink that writes records to a slot, in a format."""
    head = bytearray()
    with slot.open(attempt, pieces, head) as file:
        stream = output_format.codec.writer(file) if output_format.codec else file
        writer = output_format.writer(stream)
        sink = writer if isinstance(writer, Sink) else ObjectWriter(writer)
        if hasattr(sink, "allow"):  # it holds rows back
            sink.allow(attempt.memory // 8)
        yield sink
        sink.close()
        if output_format.concatenates:
            head += getattr(writer, "head", b"")
        if stream is not file:
            stream.close()
    if sections := getattr(sink, "sections", None):
        pieces[-1] = pieces[-1]._replace(sections=tuple(sections))
