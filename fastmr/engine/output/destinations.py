"""Where a step's parts go: they hand out slots, and later gather the pieces."""

import io
import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO

from fastmr.engine.output.commit import StagedFolder
from fastmr.engine.output.heads import join_heads
from fastmr.engine.output.slots import Piece, Slot
from fastmr.engine.run import Run
from fastmr.engine.tasks import ScratchFile
from fastmr.formats.base import OutputFormat


class Destination:
    """Leaves the pieces as they are, in scratch. `files` has their sizes, in order."""

    def __init__(self, output_format: OutputFormat, may_divide: bool) -> None:
        self.format = output_format
        self.may_divide = may_divide  # whether several tasks may write one part
        self.takes_named = True
        self.files: dict[str, int] = {}
        self.named_files: dict[str, dict[str, int]] = {}

    def _file_name(self, part: str) -> str:
        codec = self.format.codec
        return part + self.format.extension + (codec.extension if codec else "")

    def slots(self, run: Run, part: str, count: int) -> list[Slot]:
        return [Slot(self._file_name(part), None)] * count

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            assert piece.path is not None
            self._list(piece, piece.path)

    def _list(self, piece: Piece, path: str) -> int:
        """Add a piece to the file at `path`, and return its offset there."""
        files = self.named_files.setdefault(piece.name, {}) if piece.name else self.files
        files[path] = files.get(path, 0) + piece.size
        return files[path] - piece.size


class StreamDestination(Destination):
    """Keeps the pieces in scratch, to be sent on as one file when the job is done."""

    def __init__(self, output_format: OutputFormat, stream: IO[bytes]) -> None:
        super().__init__(output_format, output_format.concatenates)
        self._stream, self.takes_named = stream, False
        self._pieces: list[Piece] = []

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        super().gather(run, pieces)
        self._pieces += pieces

    def send(self) -> None:
        """Requires that `files` were fetched."""
        fetched = zip(self._pieces, self.files, strict=True)
        pieces = [piece._replace(path=path) for piece, path in fetched]
        for piece in join_heads(pieces, self.format, one_file=True):
            with piece.open() as content:
                self.write(iter(partial(content.read, 1 << 20), b""))
        self._stream.flush()

    def write(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            count = self._stream.write(chunk)
            # An unbuffered stream, as stdout is under `python -u`, may take only a part.
            while isinstance(self._stream, io.RawIOBase) and (chunk := chunk[count:]):
                count = self._stream.write(chunk)


class FolderDestination(Destination):
    """Makes a file of each part, in a folder that is yet to be committed."""

    def __init__(self, output_format: OutputFormat, folder: StagedFolder) -> None:
        super().__init__(output_format, output_format.concatenates)
        self._output = folder

    def slots(self, run: Run, part: str, count: int) -> list[Slot]:
        name = self._file_name(part)
        if run.options.resume:  # only the scratch folder is kept
            return super().slots(run, part, count)
        if count == 1 or not run.shares_scratch:
            return [Slot(name, self._output.attempts)] * count
        from fastmr.engine.output.placement import SharedSlot

        path = os.path.join(self._output.staging, name)
        _create(path)
        ledger = os.path.join(run.scratch.path, f"ledger-{name}")
        return [SharedSlot(name, path, ledger, position) for position in range(count)]

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        unplaced = []
        for piece in join_heads(pieces, self.format):
            path = os.path.join(self._output.staging, piece.part)
            offset = self._list(piece, os.path.join(self._output.path, piece.part))
            if piece.path is None:
                continue
            if isinstance(piece.path, ScratchFile) or os.path.exists(path):
                _create(path)
                unplaced.append((piece, path, offset))
            else:
                os.rename(piece.path, path)
        if unplaced:
            from fastmr.engine.output.placement import PlaceTask

            run.execute("write", [PlaceTask(*place) for place in unplaced])


def _create(path: str) -> None:
    with open(path, "a"):
        pass
