from collections.abc import Callable
from typing import Any, Self, final

from fastmr._ext.text.lines import TextReader
from fastmr._ext.text.writer import BufferedWriter

@final
class JsonLinesReader:
    def __init__(
        self, reader: TextReader, parse: Callable[[bytes], Any], parse_again: Callable[[bytes], Any]
    ) -> None: ...
    def current_line(self) -> int: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, Any]: ...

@final
class JsonLinesWriter(BufferedWriter): ...
