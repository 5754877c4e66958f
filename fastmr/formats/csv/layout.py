"""Settles a CSV file's separator, title and header from its first records."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fastmr._ext.table.fields import Dialect, marks_shown
from fastmr.errors import JobError, brief
from fastmr.formats.base import Split
from fastmr.formats.table.reading import find_column

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 8

Sample = list[tuple[int, list[str]]]  # (where it ends, its fields); a blank record has none


class CsvLayout(NamedTuple):
    separator: str
    quote: str | None
    skips_spaces: bool = False  # after each separator
    start: int = 0  # the byte where the rows begin
    names: tuple[str, ...] = ()
    header: tuple[str, ...] = ()  # the names as the file spells them, if it has them
    decimal: str = ""  # the mark that the first rows show, if any

    @property
    def width(self) -> int:
        return len(self.names)


def choose_separator(
    file: Split, quote: str | None, separators: str, sample: Callable[[CsvLayout], Sample]
) -> tuple[CsvLayout, Sample]:
    """The one that cuts the most records into the same number of fields, if more than one."""
    samples = {mark: sample(CsvLayout(mark, quote, mark != " ")) for mark in separators}
    scores = {mark: _score(records) for mark, records in samples.items()}
    best, *rivals = [mark for mark in separators if scores[mark] == max(scores.values())]
    if rivals and scores[best]:
        raise JobError(
            f"{file.name}: both {best!r} and {rivals[0]!r} could be its separator; "
            "name one with separator="
        )
    layout = CsvLayout(best, quote)
    records = sample(layout)
    # A file has a space after every separator, or its spaces are part of the values.
    width, _ = _usual_width(records)
    rows = [fields for _, fields in records if len(fields) == width > 1]
    if best != " " and rows and all(field[:1] == " " for field in rows[0][1:]):
        return layout._replace(skips_spaces=True), samples[best]
    return layout, records


def _usual_width(sample: Sample) -> tuple[int, int]:
    """The most common number of fields, the larger if two tie, and how many records have it."""
    widths = Counter(len(fields) for _, fields in sample if fields)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _score(sample: Sample) -> int:
    width, count = _usual_width(sample)
    return count if width > 1 else 0


def find_header(
    file: Split,
    layout: CsvLayout,
    sample: Sample,
    header: bool | Sequence[str],
    wanted: Sequence[str],
) -> CsvLayout:
    """A row with all the `wanted` names is the header. Notes a title that it skips."""
    rows = [at for at, (_, fields) in enumerate(sample) if fields]
    if not rows:
        return layout
    body = 0
    if header is True:
        top = rows[: MAX_TITLE_ROWS + 1]
        at = _header_row(sample, top)
        if wanted:
            at = next((row for row in (at, *top) if _has_names(sample[row][1], wanted)), at)
        if at != rows[0]:
            file.note(f"skipped the title {brief(next(filter(None, sample[rows[0]][1])))}")
        names, body = _names(file, sample[at][1], sample[at + 1 :]), at + 1
        layout = layout._replace(header=tuple(sample[at][1][: len(names)]))
    elif header is False:
        names = tuple(str(number + 1) for number in range(_usual_width(sample)[0]))
    else:
        names = tuple(header)
    shown = {_mark_of(field) for _, fields in sample[body:] for field in fields} & {".", ","}
    return layout._replace(
        start=sample[body - 1][0] if body else 0,
        names=names,
        decimal=shown.pop() if len(shown) == 1 else "",
    )


def _header_row(sample: Sample, rows: list[int]) -> int:
    """A title fills only one cell, or has fewer than the header and a blank row below."""
    width = _usual_width(sample)[0]
    for at in rows:
        fields = sample[at][1]
        if len(fields) != width or _is_title(fields):
            continue
        gap = max((above for above in range(at) if not sample[above][1]), default=0)
        below = next((sample[later][1] for later in rows if later > at), [])
        if sample[at + 1 :] and not sample[at + 1][1] and _filled(fields) < _filled(below):
            continue
        titles = [(above, sample[above][1]) for above in rows if above < at]
        are_titles = all(
            _is_title(title) or title[0][:1] == "#" or (above < gap and _filled(title) < width)
            for above, title in titles
        )
        if are_titles and not _is_number(fields[0]):
            return at
        break
    return rows[0]


def _is_title(fields: list[str]) -> bool:
    """One cell, perhaps centred. Not `,score`, which is how pandas heads a series."""
    return _filled(fields) < 2 or (sum(map(bool, fields)) == 1 and not fields[-1])


def _has_names(fields: list[str], names: Sequence[str]) -> bool:
    header = [field.strip() for field in fields]
    return all(find_column(header, name) is not None for name in names)


def _names(file: Split, header: list[str], below: Sample) -> tuple[str, ...]:
    """Empty columns at the end are dropped, and others without a name get their number."""
    width = max(_filled(row[: len(header)]) for row in [header, *(row for _, row in below)])
    names = tuple(name.strip() or str(at + 1) for at, name in enumerate(header[:width]))
    if names and all(map(_is_number, header[:width])):
        raise JobError(
            f"{file.name}: its first row is numbers, not a header; "
            "pass header=False, or the columns' names as header=[...]"
        )
    if any(map(_is_number, header)):
        file.note(f"took {brief(list(names))} for the header; if there is none, pass header=False")
    return names


def _filled(fields: list[str]) -> int:
    return max((at + 1 for at, field in enumerate(fields) if field.strip()), default=0)


def _is_number(field: str) -> bool:
    return any(Dialect(";", mark, True).number(field) is not None for mark in ".,")


def _mark_of(field: str) -> str:
    mark = marks_shown(field) if field[-1:].isdigit() else ""
    return mark if mark and _is_number(field) else ""
