"""Gives all parts of an output one schema, where a format infers it from the records.

A writer learns its schema as it goes, and starts a new section whenever that widens. A part that
is not a single section with the schema of the whole output is then written again.
"""

from collections.abc import Sequence

from fastmr.engine.output.destinations import Destination, StreamDestination
from fastmr.engine.output.slots import Piece, Slot
from fastmr.engine.run import Run
from fastmr.engine.tasks import Attempt, Task
from fastmr.formats import storage
from fastmr.formats.inferring import InferringOutputFormat


def unify_schemas(
    run: Run, pieces: Sequence[Piece], main: Destination, named: Destination
) -> list[Piece]:
    """Each named output has a schema of its own."""
    outputs: dict[str, list[Piece]] = {}
    for piece in pieces:
        outputs.setdefault(piece.name, []).append(piece)
    return [
        piece
        for name, own in outputs.items()
        for piece in _unify(run, own, named if name else main)
    ]


def _unify(run: Run, pieces: list[Piece], destination: Destination) -> list[Piece]:
    output_format = destination.format
    if not isinstance(output_format, InferringOutputFormat):
        return pieces
    schemas = dict.fromkeys(section.schema for piece in pieces for section in piece.sections)
    schema = output_format.common_schema(list(schemas))
    is_one_file = isinstance(destination, StreamDestination)
    files = [pieces] if is_one_file else [[piece] for piece in pieces]
    tasks = {}
    for number, file in enumerate(files):
        if [section.schema for piece in file for section in piece.sections] != [schema]:
            [slot] = destination.slots(run, "", 1)
            slot.part, slot.name = file[0].part, file[0].name
            tasks[number] = RewriteTask(output_format, file, schema, slot)
    written = run.execute("write", list(tasks.values())) if tasks else []
    rewritten = dict(zip(tasks, written, strict=True))
    return [rewritten.get(number, file[0]) for number, file in enumerate(files)]


class RewriteTask(Task[Piece]):
    """Writes the sections of some pieces as one file."""

    def __init__(
        self, output_format: InferringOutputFormat, pieces: list[Piece], schema: bytes, slot: Slot
    ) -> None:
        self._format, self._pieces, self._schema, self._slot = output_format, pieces, schema, slot
        self.weight = sum(piece.size for piece in pieces)

    def __str__(self) -> str:
        return f"the rewriting of {self._slot.part}"

    def run(self, attempt: Attempt) -> Piece:
        written: list[Piece] = []
        with (
            self._slot.open(attempt, written, bytearray()) as target,
            self._format.rewriting(target, self._schema) as rewrite,
        ):
            for piece in self._pieces:
                assert piece.path is not None
                with storage.open_input(piece.path) as source:
                    for section in piece.sections:
                        rewrite(source, section)
        return written[0]
