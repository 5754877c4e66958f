"""What a run gives back."""

import copy
import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, Self

from fastmr.engine.output.destinations import Destination
from fastmr.engine.plan import Source
from fastmr.engine.run import Run
from fastmr.errors import JobError, UsageError
from fastmr.formats.base import Split
from fastmr.formats.storage import Location, as_location, version
from fastmr.formats.typed import TypedOutputFormat


class Result:
    """A finished job. It iterates as (key, value) pairs, and can be another job's input.

    Without an output path the records keep their types, and stay in the scratch folder for as
    long as this object lives. With one, they are read back from it: from text, as strings.
    """

    def __init__(
        self, run: Run, destination: Destination, output: str | None, steps: list[Counter[str]]
    ) -> None:
        self.output = output
        self.step_counters = steps
        self.counters = Counter[str]()  # summed over the steps
        for counters in steps:
            self.counters.update(counters)
        self.bad_records = run.bad_records
        self.notes = list(run.notes)
        self.history = run.history
        self.classes = run.classes
        self._scratch = run.scratch
        self._format = destination.format
        self._files, self._named_files = destination.files, destination.named_files
        self._folder = os.getcwd()
        # Outputs are replaced whole, so one file tells whether this is still the one at its path.
        written = chain(self._files, *self._named_files.values()) if output else ()
        self._witness = next((as_location(self._absolute(path)) for path in written), None)
        self._version = self._witness and version(self._witness)

    def __repr__(self) -> str:
        return f"<fastmr.Result in {self.output}>" if self.output else "<fastmr.Result>"

    def named(self, name: str) -> Self:
        """The records that were written to a named output, as a result of their own."""
        result = copy.copy(self)
        result._files = self._named_files.get(name, {})
        return result

    def to_arrow(self) -> Any:
        """The records as a pyarrow Table."""
        from fastmr.formats.arrow import to_table

        return to_table(self)

    def source(self) -> Source:
        """The records, as the engine reads them."""
        reader = self._format.input_format()
        if reader is None or not (self.output or isinstance(self._format, TypedOutputFormat)):
            raise UsageError(
                "this result cannot be read back; run the job without an output to keep its records"
            )
        if self._witness and version(self._witness) != self._version:
            raise JobError(f"this result's output {self.output} has been replaced or removed")
        files = [
            Split(self._absolute(path), size, str(path))
            if self.output
            else Split(path, size, "<earlier step>")
            for path, size in self._files.items()
        ]
        return Source(files, reader)

    def _absolute(self, path: str) -> str:
        return path if isinstance(path, Location) else os.path.join(self._folder, path)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        files, reader, _ = self.source()
        assert reader is not None
        for file in files:
            for split in reader.splits(file, file.size + 1):
                yield from reader.read(split)
