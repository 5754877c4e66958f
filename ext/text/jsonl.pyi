from collections.abc import Callable, Sequence
from typing import Any, Self, final

from fastmr._ext.table.cells import Cells
from fastmr._ext.text.lines import TextReader
from fastmr._ext.text.writer import BufferedWriter

class JsonLinesReader:
    def __init__(
        self, reader: TextReader, parse: Callable[[bytes], Any], parse_again: Callable[[bytes], Any]
    ) -> None: ...
    def current_line(self) -> int: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, Any]: ...

@final
class JsonColumnsReader(JsonLinesReader):
    def __init__(
        self,
        reader: TextReader,
        parse: Callable[[bytes], Any],
        parse_again: Callable[[bytes], tuple[Any, ...]],
        as_tuple: Callable[[Any], tuple[Any, ...]],
        names: Sequence[str],
    ) -> None: ...
    def read_columns(self, memory: int) -> tuple[dict[str, Cells], int]: ...

@final
class JsonLinesWriter(BufferedWriter): ...
