from collections.abc import Callable, Sequence
from typing import Any, Self, final

from fastmr._ext.text.blocks import TextBlocks
from fastmr._ext.text.lines import TextReader
from fastmr.formats.csv.layout import CsvLayout

MAX_MULTILINE_BYTES: int

def follow_quotes(blocks: TextBlocks, layout: CsvLayout) -> tuple[bool | None, bool | None]: ...

class FieldsReader:
    def __init__(
        self, reader: TextReader, layout: CsvLayout, end: int | None = None, in_quotes: bool = False
    ) -> None: ...
    def current_line(self) -> int: ...
    def close(self) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, Any]: ...

@final
class CsvReader(FieldsReader):
    def __init__(
        self,
        reader: TextReader,
        layout: CsvLayout,
        end: int | None,
        in_quotes: bool,
        columns: Sequence[tuple[str, int, Callable[[str], Any] | None]],
    ) -> None: ...
