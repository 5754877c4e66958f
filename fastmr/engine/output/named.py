"""A task's named outputs, each opened when it is first written to."""

from contextlib import ExitStack
from typing import NamedTuple

from fastmr._ext.shuffle.records import Sink
from fastmr.engine.output.slots import Piece, Slot, writing
from fastmr.engine.tasks import Attempt, TaskId
from fastmr.errors import JobError
from fastmr.formats.base import OutputFormat

MAX_NAMED_OUTPUTS = 200


class Outlet(NamedTuple):
    """Where a map or reduce task's output goes."""

    task: TaskId
    slot: Slot | None  # None: into the shuffle
    named: Slot | None  # None: named outputs have nowhere to go


class NamedOutputs(ExitStack):
    """`slot` is a pattern: each output's name goes before its part's."""

    def __init__(
        self, slot: Slot | None, output_format: OutputFormat, attempt: Attempt, pieces: list[Piece]
    ) -> None:
        super().__init__()
        self._slot, self._format = slot, output_format
        self._attempt, self._pieces = attempt, pieces
        self._count = 0

    def open(self, name: str) -> Sink:
        if self._slot is None:
            raise JobError("named outputs need an output folder, and cannot go to a stream")
        # The name becomes part of a file's, which must be neither hidden nor a main part.
        plain = isinstance(name, str) and name[:1].isalnum() and name.lower() != "part"
        if not (plain and name.replace("_", "").replace("-", "").isalnum() and len(name) <= 60):
            raise ValueError(
                f"{name!r} cannot name an output: use up to 60 letters, digits, _ and -, "
                "starting with a letter or digit, and not 'part'"
            )
        if self._count == MAX_NAMED_OUTPUTS:
            raise JobError(f"a task may write at most {MAX_NAMED_OUTPUTS} named outputs")
        self._count += 1
        slot = self._slot.named(name)
        return self.enter_context(writing(slot, self._format, self._attempt, self._pieces))
