"""CSV and its kin, as spreadsheets and databases export them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

from fastmr._ext.table.csv import MAX_MULTILINE_BYTES, FieldsReader, follow_quotes
from fastmr._ext.table.csv_rows import CsvReader
from fastmr._ext.table.fields import Dialect
from fastmr._ext.text.blocks import TextBlocks
from fastmr.errors import JobError, RecordError, UsageError, brief
from fastmr.formats.base import Split
from fastmr.formats.csv.layout import SEPARATORS, CsvLayout, Sample, choose_separator, find_header
from fastmr.formats.rows import column_names
from fastmr.formats.table.layout import as_decimal, as_separator
from fastmr.formats.table.reading import find_column
from fastmr.formats.text import TextInputFormat

Converter = Callable[[str], Any]

_SAMPLE_ROWS = 40
_SAMPLE_BYTES = 1 << 20
_FIRST_LOOK_BACK = 32 << 10


class CsvInputFormat(TextInputFormat):
    """A record for each row: its byte offset, and a dict from the header's names to strings.

    The `separator` is found for each file, unless it is given. For a file without a header,
    `header` is a list of names, or False to name the columns "1", "2" and so on. `columns` keeps
    only some. `types` gives a column a function, such as `float`; its empty fields are then None.
    """

    gives_rows = True

    def __init__(
        self,
        separator: str | None = None,
        *,
        header: bool | Sequence[str] = True,
        quote: str | None = '"',
        columns: Sequence[str] | None = None,
        types: Mapping[str, Converter] | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> None:
        super().__init__(encoding, errors)
        self.separator = None if separator is None else as_separator(separator)
        if quote and (len(quote) > 1 or not quote.isascii() or quote in f"\r\n {self.separator}"):
            raise UsageError(f"the quote should be one mark, or None, not {brief(quote)}")
        if isinstance(header, str) or not isinstance(header, bool | Sequence):
            raise UsageError(f"header should be True, False or a list of names, not {header!r}")
        self.header, self.quote, self.decimal = header, quote or None, as_decimal(decimal)
        self.columns, self.types = column_names(columns), dict(types or {})

    @property
    def _cuts_at_marks(self) -> bool:
        return self.separator not in (",", "\t")  # no encoding has these within a character

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        if file.size > size:  # a small file is settled by the task that reads it
            file.layout = self._settle(file)
        return super().splits(file, size)

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        layout = split.layout or self._settle(split)
        end = split.end if split.end < split.size else None
        rest = split.between(split.start, split.size)  # the last record may reach past the split
        in_quotes = _starts_in_quotes(split, layout)
        columns = self._columns(split, layout)
        separator = ";" if layout.separator == ";" else "\t"  # it only bears on the decimal mark
        dialect = Dialect(separator, self.decimal or layout.decimal, self.decimal is not None)
        reader = CsvReader(self.lines(rest), layout, end, in_quotes, columns, dialect)
        split.reader = rest.reader
        return reader

    def _settle(self, file: Split) -> CsvLayout:
        sample = partial(self._sample, file)
        layout, rows = choose_separator(file, self.quote, self.separator or SEPARATORS, sample)
        layout = find_header(file, layout, rows, self.header, [*(self.columns or ()), *self.types])
        if self.errors == "strict" and any(
            "\N{REPLACEMENT CHARACTER}" in "".join(row) for end, row in rows if end <= layout.start
        ):
            self._decode_header(file, layout)
        return layout

    def _decode_header(self, file: Split, layout: CsvLayout) -> None:
        """No task reads it, so none would report its bad bytes."""
        whole = file.whole()
        whole.on_read = whole.on_reject = None
        list(FieldsReader(self.lines(whole), layout._replace(start=0), layout.start))

    def _sample(self, file: Split, layout: CsvLayout) -> Sample:
        """It ends at a bad record, which is left for the task that meets it to report."""
        whole, sample, rows = file.whole(), Sample(), 0
        whole.on_read = whole.on_reject = None
        lenient = self.with_decoding(None, "replace" if self.errors == "strict" else None)
        with closing(FieldsReader(lenient.lines(whole), layout)) as records, suppress(RecordError):
            for offset, fields in records:
                if fields or (sample and sample[-1][1]):  # one blank record stands for many
                    sample.append((offset, fields))
                rows += bool(fields)
                if rows == _SAMPLE_ROWS or (rows > 2 and offset > _SAMPLE_BYTES):
                    break
        return sample

    def _columns(self, file: Split, layout: CsvLayout) -> list[tuple[str, int, Converter]]:
        if not layout.names:
            return []
        places = {name: _place(file, layout, name) for name in self.columns or layout.names}
        types = {_place(file, layout, name): kind for name, kind in self.types.items()}
        return [(name, place, types.get(place, str)) for name, place in places.items()]


def _place(file: Split, layout: CsvLayout, name: str) -> int:
    place = find_column(layout.names, name)
    if place is None:
        raise JobError(f"{file.name} has no column {name!r}; it has {brief(list(layout.names))}")
    if layout.names.count(layout.names[place]) > 1:
        raise JobError(f"{file.name}: two columns are named {name!r}; pick others with columns=")
    return place


def _starts_in_quotes(split: Split, layout: CsvLayout) -> bool:
    """Whether the split's first line goes on with a quoted field.

    The text before it is followed both as if it began outside quotes and as if within, from ever
    further back, until the two agree, one proves impossible, or the first row is reached.
    """
    reach = _FIRST_LOOK_BACK
    while layout.quote and split.start > layout.start:
        before = split.between(max(split.start - reach, layout.start), split.start)
        before.on_read = None
        outside, within = follow_quotes(TextBlocks(before), layout)
        if before.start == layout.start or outside == within or None in (outside, within):
            return bool(outside if outside is not None else within)
        reach = max(2 * reach, min(32 * reach, MAX_MULTILINE_BYTES + _SAMPLE_BYTES))
    return False
