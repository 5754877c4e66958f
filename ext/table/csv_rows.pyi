from collections.abc import Callable, Sequence
from typing import Any, final

from fastmr._ext.table.cells import Cells
from fastmr._ext.table.csv import FieldsReader
from fastmr._ext.table.fields import Dialect
from fastmr._ext.text.lines import TextReader
from fastmr.formats.csv.layout import CsvLayout

@final
class Column:
    def __new__(
        cls, name: str, place: int, convert: Callable[[str], Any], dialect: Dialect
    ) -> Column: ...

@final
class CsvReader(FieldsReader):
    def __init__(
        self,
        reader: TextReader,
        layout: CsvLayout,
        end: int | None,
        in_quotes: bool,
        columns: Sequence[tuple[str, int, Callable[[str], Any]]],
        dialect: Dialect,
    ) -> None: ...
    def read_columns(self, memory: int) -> tuple[dict[str, Cells | list[Any]], int]: ...
