"""Where a step's parts go: they hand out slots, and later gather the pieces."""

import os
from collections.abc import Sequence

from fastmr.engine.output.commit import StagedFolder
from fastmr.engine.output.slots import Piece, Slot
from fastmr.engine.run import Run
from fastmr.formats.base import OutputFormat


class Destination:
    """Leaves the pieces as they are, in a folder; `files` lists them in order."""

    def __init__(self, output_format: OutputFormat, folder: str, may_divide: bool) -> None:
        self.format, self._folder = output_format, folder
        self.may_divide = may_divide  # whether several tasks may write one part
        self.files: list[str] = []
        self.named_files: dict[str, list[str]] = {}
        self.takes_named = True

    def _file_name(self, part: str) -> str:
        codec = self.format.codec
        return part + self.format.extension + (codec.extension if codec else "")

    def slots(self, run: Run, part: str, count: int) -> list[Slot]:
        return [Slot(self._file_name(part), self._folder, durable=False)] * count

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            assert piece.path is not None
            self._list(piece, piece.path)

    def _list(self, piece: Piece, path: str) -> None:
        files = self.named_files.setdefault(piece.name, []) if piece.name else self.files
        if path not in files[-1:]:
            files.append(path)


class FolderDestination(Destination):
    """Makes a file of each part, in a folder that is yet to be committed."""

    def __init__(self, output_format: OutputFormat, folder: StagedFolder) -> None:
        super().__init__(output_format, folder.attempts, output_format.concatenates)
        self._output = folder

    def slots(self, run: Run, part: str, count: int) -> list[Slot]:
        name = self._file_name(part)
        if count == 1:
            return [Slot(name, self._folder, durable=True)]
        from fastmr.engine.output.placement import SharedSlot

        path = os.path.join(self._output.staging, name)
        with open(path, "x"):
            pass
        ledger = os.path.join(run.scratch.path, f"ledger-{name}")
        return [SharedSlot(name, path, ledger, position) for position in range(count)]

    def gather(self, run: Run, pieces: Sequence[Piece]) -> None:
        sizes: dict[str, int] = {}
        unplaced = []
        for piece in pieces:
            path = os.path.join(self._output.staging, piece.part)
            self._list(piece, os.path.join(self._output.path, piece.part))
            offset = sizes.get(piece.part, 0)
            sizes[piece.part] = offset + piece.size
            if piece.path and not os.path.exists(path):
                os.rename(piece.path, path)
            elif piece.path:
                unplaced.append((piece.path, piece.size, path, offset))
        if unplaced:
            from fastmr.engine.output.placement import PlaceTask

            run.execute("write", [PlaceTask(*place) for place in unplaced])
