"""Lines of text, in and out."""

import codecs
import copy
from collections.abc import Iterable
from typing import IO, Any, Self

from fastmr._ext.shuffle.records import Sink
from fastmr._ext.text.blocks import TextBlocks
from fastmr._ext.text.lines import KeyValueReader, TextReader
from fastmr._ext.text.writer import TextWriter
from fastmr.errors import UsageError
from fastmr.formats.base import InputFormat, OutputFormat, RecordWriter, Split
from fastmr.formats.compression import codec_named
from fastmr.formats.decoding import as_utf8, keeps_ascii


class TextInputFormat(InputFormat):
    """A record for each line: its byte offset, and the line without its end.

    LF, CRLF and CR end a line, unless a `delimiter` takes their place.
    """

    encoding, errors = "utf-8", "strict"
    delimiter: str | None = None

    def __init__(
        self, encoding: str = "utf-8", errors: str = "strict", delimiter: str | bytes | None = None
    ) -> None:
        self._set_decoding(encoding, errors)
        self.delimiter = delimiter.decode(encoding) if isinstance(delimiter, bytes) else delimiter
        if self.delimiter == "":
            raise UsageError("the delimiter must not be empty")

    def _set_decoding(self, encoding: str, errors: str) -> None:
        try:
            "".encode(encoding)
            codecs.lookup_error(errors)
        except LookupError as error:
            raise UsageError(str(error)) from None
        self.encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        self.errors = errors

    def with_decoding(self, encoding: str | None, errors: str | None) -> Self:
        changed = copy.copy(self)
        changed._set_decoding(encoding or self.encoding, errors or self.errors)
        return changed

    @property
    def _cuts_at_marks(self) -> bool:
        """Whether the bytes are cut at other places than line ends before they are decoded."""
        return self.delimiter is not None

    @property
    def _is_recoded(self) -> bool:
        """Whether the file is turned into UTF-8 before it is cut into records."""
        if self.encoding == "utf-8":
            return False
        # In Shift JIS and its kin, a delimiter's byte may be the second half of a character.
        wide = len("一".encode(self.encoding, "replace")) > 1
        return not keeps_ascii(self.encoding) or (wide and self._cuts_at_marks)

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        if file.size <= size:
            return [file]
        # Where a delimiter can overlap itself, only a reader from the start knows its places.
        mark = self.delimiter or ""
        overlaps = any(mark.endswith(mark[:length]) for length in range(1, len(mark)))
        return [file] if overlaps or self._is_recoded else file.cut(size)

    def lines(self, split: Split) -> TextReader:
        if not self._is_recoded:
            mark = None if self.delimiter is None else self.delimiter.encode(self.encoding)
            return TextReader(TextBlocks(split, mark), self.encoding, self.errors, self.encoding)
        mark = None if self.delimiter is None else self.delimiter.encode()
        blocks = TextBlocks(split, mark, lambda: as_utf8(split.open(), self.encoding, self.errors))
        errors = "strict" if self.errors == "strict" else "surrogatepass"
        return TextReader(blocks, "utf-8", errors, self.encoding)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return self.lines(split)


class KeyValueTextInputFormat(TextInputFormat):
    """Each line, cut at its first `separator`. Without one, the value is empty."""

    def __init__(
        self,
        separator: str = "\t",
        encoding: str = "utf-8",
        errors: str = "strict",
        delimiter: str | bytes | None = None,
    ) -> None:
        super().__init__(encoding, errors, delimiter)
        if not separator:
            raise UsageError("the separator must not be empty")
        self.separator = separator

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return KeyValueReader(self.lines(split), self.separator)


class TextOutputFormat(OutputFormat):
    """Key, separator, value and LF, in UTF-8."""

    concatenates = True
    separator = "\t"

    def __init__(self, compression: str | None = None, separator: str = "\t") -> None:
        self.codec = codec_named(compression) if compression else None
        self.separator = separator

    def writer(self, stream: IO[bytes]) -> RecordWriter | Sink:
        return TextWriter(stream, self.separator.encode())

    def input_format(self) -> InputFormat:
        return KeyValueTextInputFormat(self.separator, errors="surrogateescape")
