"""Only the first records of an input, for trying a job out."""

from collections.abc import Iterable, Iterator
from typing import Any

from fastmr.formats.base import InputFormat, Split


class Allowance:
    """How many more records may be read, shared by all of one task's formats."""

    def __init__(self, records: int) -> None:
        self.records = records


class LimitedInputFormat(InputFormat):
    def __init__(self, inner: InputFormat, allowance: Allowance) -> None:
        self._inner, self._allowance = inner, allowance
        self.gives_rows = getattr(inner, "gives_rows", False)

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return self._inner.splits(file, size)

    def read(self, split: Split) -> Iterator[tuple[Any, Any]]:
        for record in self._inner.read(split) if self._allowance.records else ():
            self._allowance.records -= 1
            yield record
            if not self._allowance.records:
                return
