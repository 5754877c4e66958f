"""JSON Lines: one JSON value on each line."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import IO, Any

from fastmr._ext.text.jsonl import JsonColumnsReader, JsonLinesReader, JsonLinesWriter
from fastmr.errors import brief
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.compression import codec_named
from fastmr.formats.rows import RowsAsRecords, column_names
from fastmr.formats.text import TextInputFormat

Names = tuple[str, ...] | None


class JsonLinesInputFormat(TextInputFormat):
    """A record for each line: its byte offset, and its value, which is usually a dict.

    With `columns`, each dict has just those names, with None for any that its line lacks. That is
    faster, as the rest is checked but not built.
    """

    gives_rows = True

    def __init__(
        self, columns: Sequence[str] | None = None, encoding: str = "utf-8", errors: str = "strict"
    ) -> None:
        super().__init__(encoding, errors)
        self.columns = column_names(columns)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        parse = partial(_parse, self.columns)
        fast_parse, as_tuple = _fast_parser(self.columns) or (parse, tuple)
        if self.columns is None:
            return JsonLinesReader(self.lines(split), fast_parse, parse)
        return JsonColumnsReader(self.lines(split), fast_parse, parse, as_tuple, self.columns)


def _parse(columns: Names, line: bytes) -> Any:
    """The standard library has the last word, so results do not depend on what is installed."""
    import json

    text = line.decode("utf-8", "surrogatepass")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        reason = f"{error.msg.removesuffix(' at')} at column {error.colno} of {brief(text)}"
        raise ValueError(f"expected one JSON value on the line: {reason}") from None
    if columns is None:
        return value
    if not isinstance(value, dict):
        raise ValueError(f"expected a JSON object, found {brief(text)}")
    return tuple(map(value.get, columns))


@cache
def _fast_parser(columns: Names) -> tuple[Callable[[bytes], Any], Callable[[Any], Any]] | None:
    """With the function that makes a tuple of the columns that it gives."""
    try:
        import msgspec
    except ImportError:
        return None
    names = {f"column{at}": name for at, name in enumerate(columns or ())}
    try:
        row = msgspec.defstruct("Row", [(field, Any, None) for field in names], rename=names)
    except ValueError:  # a name has a character that JSON escapes
        return None
    return msgspec.json.Decoder(row if columns else Any).decode, msgspec.structs.astuple


class JsonLinesOutputFormat(OutputFormat):
    """A dict under the key None is a line's object; any other record has `key` and `value`."""

    concatenates = True
    extension = ".jsonl"

    def __init__(self, compression: str | None = None) -> None:
        self.codec = codec_named(compression) if compression else None

    def writer(self, stream: IO[bytes]) -> JsonLinesWriter:
        return JsonLinesWriter(stream)

    def input_format(self) -> InputFormat:
        return RowsAsRecords(JsonLinesInputFormat(errors="surrogateescape"))
