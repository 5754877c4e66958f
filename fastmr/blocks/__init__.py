"""Iterative jobs: a table of numbers is parsed once, and then mapped round after round."""

import contextvars
from contextlib import ExitStack
from typing import Any, Self, Unpack

from fastmr.blocks.loading import Loader, Reading
from fastmr.blocks.reading import Columns
from fastmr.blocks.rounds import BlockSet
from fastmr.engine.options import RunOptions, settle_options
from fastmr.engine.run import Run


class Blocks(BlockSet):
    """A context manager that holds rows of float64 in mapped files, and workers to read them.

    `input` is an array, or anything that a job takes. docs/iterative.md has the details.
    """

    def __init__(
        self,
        input: Any,
        *,
        columns: Columns = None,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        **options: Unpack[RunOptions],
    ) -> None:
        reading = Reading(columns, separator, decimal, encoding, errors)
        # The run's own Session is set in this copy, so that blocks may be closed in any order.
        self._context = contextvars.copy_context()
        self._context.run(self._open, input, reading, options)

    def _open(self, input: Any, reading: Reading, options: RunOptions) -> None:
        with ExitStack() as stack:
            run = stack.enter_context(Run(settle_options(options)))
            loader = Loader(run, input)
            run.start(inline=False)
            super().__init__(run, loader.load(reading, run.options.limit))
            self.counters, self.bad_records = loader.counters, run.bad_records
            self.notes = list(run.notes)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.run(self._stack.close)
