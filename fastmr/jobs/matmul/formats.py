"""The forms that cells take in files."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import IO, Any

from fastmr._ext.matmul.blocks import Block
from fastmr._ext.matmul.lines import LineWriter
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.table import Layout, TableInputFormat
from fastmr.jobs.matmul.market import read_header
from fastmr.jobs.matmul.matrix import LAST_INDEX

_LIKE_A_CELL = r"^(?![#%]).*\d,\d+[\t,]|\t[-+.]*\d[-+.\deE]*\s*$"
# By the first word of a header's names, which may come in any order. Any other names the value.
_ROLES = {"row": 0, "rows": 0, "i": 0, "col": 1, "cols": 1, "column": 1, "columns": 1, "j": 1}


class MatrixInputFormat(TableInputFormat):
    """Lines of row, column and value, or Matrix Market. `layout.extra` is the latter's header."""

    def __init__(
        self,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        super().__init__(None, separator, decimal, encoding, errors, width=3)

    def settle(self, file: Split) -> Layout:
        header = read_header(file.name, self._first_lines(file))
        if header is None:
            return self._settle_lines(file)
        start = LAST_INDEX if header.end is None else header.end
        columns = tuple(range(header.fields))
        decimal = self.wanted.decimal
        return Layout(
            " ",
            header.fields,
            columns,
            start,
            decimal or ".",
            bool(decimal),
            comment="%",
            extra=header,
        )

    def _first_lines(self, file: Split) -> Iterable[tuple[int, str]]:
        return self.with_decoding(None, "replace").lines(file.whole())

    def _settle_lines(self, file: Split) -> Layout:
        layout = super().settle(file)
        # A damaged first cell must be reported, and not pass for a title.
        above = takewhile(lambda line: line[0] < layout.start, self._first_lines(file))
        for offset, line in above if layout.start else ():
            if re.search(_LIKE_A_CELL, line):
                return layout._replace(start=offset)
        roles = [_ROLES.get(re.split("[ _.]", name.lower())[0], 2) for name in layout.names]
        if set(roles) == {0, 1, 2}:
            return layout._replace(columns=tuple(roles.index(role) for role in range(3)))
        return layout

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        splits = super().splits(file, size)
        # In an array, a value's place follows from how many came before it.
        return [file] if file.layout.extra and file.layout.extra.is_array else splits


class ProductInputFormat(MatrixInputFormat):
    """Reads back what CellOutputFormat wrote, as ((row, column), value)."""

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return (((row, column), value) for _, (row, column, value) in self.rows(split))


class BlockInputFormat(InputFormat):
    """Reads a product that stayed in the scratch folder, as ((row, column), value)."""

    def __init__(self, is_float: bool) -> None:
        self._is_float = is_float

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return Block(split.path, split.size, self._is_float).pairs()


class CellOutputFormat(OutputFormat):
    """Lines of cells, with a `header` before them. Its writer takes cells, not records."""

    concatenates = True

    def __init__(self, is_market: bool, is_float: bool = False, header: bytes = b"") -> None:
        self.is_market, self._is_float, self._header = is_market, is_float, header
        self.extension = ".mtx" if is_market else ""

    def writer(self, stream: IO[bytes]) -> LineWriter:
        stream.write(self._header)
        return LineWriter(stream, self._is_float, b"  " if self.is_market else b",\t")

    def input_format(self) -> InputFormat:
        return ProductInputFormat()
