"""Output formats that infer a schema from the records, on which all parts must agree."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import IO, NamedTuple

from fastmr.formats.base import OutputFormat


class Section(NamedTuple):
    """A stretch of what a writer wrote, which is a whole file by itself."""

    start: int
    end: int
    schema: bytes


class InferringOutputFormat(OutputFormat):
    """Its writer is a Sink that is told its memory by `allow`, and at the end has `sections`."""

    def common_schema(self, schemas: Sequence[bytes]) -> bytes:
        """The one that all fit. JobError if there is none."""
        raise NotImplementedError

    def rewriting(
        self, target: IO[bytes], schema: bytes
    ) -> AbstractContextManager[Callable[[IO[bytes], Section], None]]:
        """Gives a function that adds the rows of a section to one file with that schema."""
        raise NotImplementedError
