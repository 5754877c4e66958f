"""Parts on a remote store. A task writes its part to its own disk, and then uploads it.

So an upload can be tried again, and a task that fails leaves nothing half sent.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from fastmr.engine.output.destinations import Destination
from fastmr.engine.output.heads import join_heads
from fastmr.engine.output.remote_commit import RemoteFolder
from fastmr.engine.output.slots import Piece, Slot
from fastmr.engine.run import Run
from fastmr.engine.scratch import unique_name
from fastmr.engine.tasks import Attempt, Task
from fastmr.formats.base import OutputFormat
from fastmr.formats.storage import Location


def _upload(local: str, part: str, folder: Location) -> Location:
    target = folder / unique_name(f"{part}-")
    folder.store.upload(local, target)
    return target


class RemoteSlot(Slot):
    def __init__(self, part: str, folder: Location) -> None:
        super().__init__(part, None)
        self._remote = folder

    @contextmanager
    def open(self, attempt: Attempt, pieces: list[Piece], head: bytearray) -> Iterator[IO[bytes]]:
        written: list[Piece] = []
        with super().open(attempt, written, head) as stream:
            yield stream
        [piece] = written
        assert piece.path is not None
        pieces.append(piece._replace(path=_upload(piece.path, self.part, self._remote)))
        os.remove(piece.path)


class UploadTask(Task[Location]):
    """For a piece that was kept in scratch, for a later run to resume from."""

    def __init__(self, piece: Piece, folder: Location) -> None:
        self._piece, self._folder, self.weight = piece, folder, piece.size

    def __str__(self) -> str:
        return f"the upload of {self._piece.part}"

    def run(self, attempt: Attempt) -> Location:
        assert self._piece.path is not None
        return _upload(self._piece.path, self._piece.part, self._folder)


class RemoteDestination(Destination):
    """Each part has one writer."""

    def __init__(self, output_format: OutputFormat, folder: RemoteFolder) -> None:
        super().__init__(output_format, may_divide=False)
        self._output = folder

    def slots(self, run: Run, part: str, count: int) -> list[Slot]:
        assert count == 1
        if run.options.resume:
            return super().slots(run, part, count)
        return [RemoteSlot(self._file_name(part), self._output.attempts)]

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        pieces = join_heads(pieces, self.format)
        uploaded: Sequence[str | None] = [piece.path for piece in pieces]
        if run.options.resume:
            tasks = [UploadTask(piece, self._output.attempts) for piece in pieces]
            uploaded = run.execute("write", tasks)
        for piece, location in zip(pieces, uploaded, strict=True):
            assert isinstance(location, Location)
            self._output.files[piece.part] = location
            self._list(piece, self._output.path / piece.part)
