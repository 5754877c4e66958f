"""What the user asks of a table, and what is then settled about one file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fastmr._ext.table.fields import Dialect
from fastmr.errors import UsageError, brief

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
MAX_COLUMN = 1 << 20

Column = int | str  # a number from 1, -1 for the last, or a name in the header


class Wanted(NamedTuple):
    columns: tuple[Column, ...] = ()  # none: all of them, or with `named` the line's two ends
    separator: str | None = None
    decimal: str | None = None
    width: int | None = None  # rows have this many fields, and may mix commas and blanks
    named: bool = False  # the first column is text


class Layout(NamedTuple):
    separator: str  # each character that separates; a space stands for any run of blanks
    width: int  # fields in a row; 0 if it is cut only at its last separator
    columns: tuple[int, ...]  # the fields to read, from 0
    start: int = 0  # the byte where the rows begin
    decimal: str = ""  # empty if the first rows show no mark
    decimal_is_declared: bool = False
    names: tuple[str, ...] = ()  # of the columns, if there is a header
    bracketed: bool = False  # rows look like (1,2), many to a line
    padding: int = 0  # separators that end each row, where it is cut only at its last
    comment: str = ""  # the character that starts a line to skip
    unfit: tuple[int, ...] = ()  # columns with no number in sight, which could be left out
    extra: Any = None  # for a subclass of the format

    def dialect(self) -> Dialect:
        return Dialect(self.separator, self.decimal, self.decimal_is_declared)


def as_separator(separator: str) -> str:
    mark = SEPARATORS.get(separator, "\t" if separator == r"\t" else separator)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '\r\n"+-.':
        names = ", ".join(SEPARATORS)
        raise UsageError(f"the separator should be one mark, or {names}; not {brief(separator)}")
    return mark


def as_column(column: Column) -> Column:
    if isinstance(column, str):
        if not (column.isascii() and column.removeprefix("-").isdigit()):
            return column
        column = int(column)
    if not (1 <= column <= MAX_COLUMN or column == -1):
        raise UsageError(f"columns are numbered from 1 to {MAX_COLUMN:,}, so there is no {column}")
    return column


def as_columns(columns: str | Sequence[Column]) -> tuple[Column, ...]:
    """From a sequence, or from text such as `x,y` or `2-5,7`."""
    if not isinstance(columns, str):
        return tuple(map(as_column, columns))
    chosen: list[Column] = []
    for item in columns.split(","):
        match [as_column(end.strip()) if end.strip().isdigit() else end for end in item.split("-")]:
            case [int(first), int(last)] if first <= last:
                chosen += range(first, last + 1)
            case _:
                chosen.append(as_column(item.strip()))
    return tuple(chosen)


def as_decimal(decimal: str | None) -> str | None:
    if decimal not in (None, ".", ","):
        raise UsageError(f"the decimal mark should be '.' or ',', not {brief(decimal)}")
    return decimal
