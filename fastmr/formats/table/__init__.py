"""Tables of numbers in text, as people save them."""

from collections.abc import Iterable, Sequence
from typing import Any

from fastmr._ext.table.brackets import BracketReader
from fastmr._ext.table.rows import RowReader
from fastmr._ext.table.sample import first_lines
from fastmr.formats.base import Split
from fastmr.formats.table.layout import Column, Layout, Wanted, as_columns, as_decimal, as_separator
from fastmr.formats.table.settling import settle
from fastmr.formats.text import TextInputFormat

__all__ = ["Layout", "TableInputFormat"]


class TableInputFormat(TextInputFormat):
    """A record for each row: its byte offset, and a tuple of its numbers.

    `columns` picks some, by name or by number from 1. The `separator` and the `decimal` mark are
    found for each file, unless they are given. With `width`, a row has that many fields, between
    which commas and blanks may be mixed.
    """

    named = False  # for a subclass whose first column is text

    def __init__(
        self,
        columns: str | Sequence[Column] | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        *,
        width: int | None = None,
    ) -> None:
        super().__init__(encoding, errors)
        mark = None if separator is None else as_separator(separator)
        chosen = () if columns is None else as_columns(columns)
        self.wanted = Wanted(chosen, mark, as_decimal(decimal), width, self.named)

    def settle(self, file: Split) -> Layout:
        # Bytes that do not decode are left for the task that meets them to report.
        lenient = self.with_decoding(None, "replace" if self.errors == "strict" else None)
        unwatched = file.whole()
        unwatched.on_read = None
        return settle(file, self.wanted, lambda count: first_lines(lenient.lines(unwatched), count))

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        file.layout = self.settle(file)
        return super().splits(file, size)

    def rows(self, split: Split) -> RowReader:
        reader = BracketReader if split.layout.bracketed else RowReader
        return reader(self.lines(split), split.layout)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return self.rows(split)
