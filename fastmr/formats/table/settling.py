"""Settles one layout for a file from its first lines, so that every split reads it alike."""

import re
from collections.abc import Callable, Sequence
from itertools import islice, pairwise

from fastmr._ext.table.fields import Dialect, marks_shown
from fastmr.errors import JobError, brief
from fastmr.formats.base import Split
from fastmr.formats.table.layout import SEPARATORS, Layout, Wanted
from fastmr.formats.table.reading import MAX_TITLE_LINES, Reading

FIRST_LINES = 10
MORE_LINES = 100, 4000  # to look at, for as long as a doubt is left
_MAX_EMPTY_BYTES = 1 << 20  # of a file without rows

_BRACKETED = re.compile(r'[\s\["]*\(\s*[-+.]*\d')
_UNBRACKETED = re.compile(r"\s*[-+.0-9][^(]*")
_IN_BRACKETS = re.compile(r"\(([^()]*)\)")
_NAMES = {mark: name for name, mark in SEPARATORS.items()}

Sample = list[tuple[int, str]]  # lines that are not blank, with their offsets


def settle(file: Split, wanted: Wanted, first_lines: Callable[[int], Sample]) -> Layout:
    """Notes what is skipped above the rows."""
    sample = first_lines(FIRST_LINES)
    if not sample:
        return Layout(",", 1, ())
    if not (wanted.named or wanted.width):
        for at, (_, line) in enumerate(sample[: MAX_TITLE_LINES + 1]):
            if _BRACKETED.match(line):
                return _settle_brackets(file, wanted, sample, at)
    readings = _best_readings([line for _, line in sample], wanted)
    for seen, more in pairwise((FIRST_LINES, *MORE_LINES)):
        if len(sample) < seen or not _leave_doubt(readings):
            break
        sample = first_lines(more)
        readings = _best_readings([line for _, line in sample], wanted)
    reading = _only_reading(file, readings)
    header, body = reading.find_body()
    _check_columns(file, wanted, reading, header)
    if body and not (wanted.columns or wanted.width):
        _check_row_names(file, wanted, reading.separator, sample[body - 1 : body + 3])
        if header is None and not wanted.named and reading.is_short_header(body - 1):
            raise JobError(
                f"{file.name}: its header {brief(sample[body - 1][1])} is shorter than its rows, "
                f"such as {brief(sample[body][1])}. If commas stand within numbers, name another "
                "--separator; otherwise pick the columns with --columns (separator=, columns=)"
            )
    _note_skipped(file, sample[:body], header)
    if body == len(sample):
        if body == MORE_LINES[-1] or sum(len(line) for _, line in sample) > _MAX_EMPTY_BYTES:
            raise JobError(f"{file.name}: there is no row among its first {body:,} lines")
        return Layout(",", 1, (), start=1 << 62)  # the sample is the whole file
    names = () if header is None else tuple(reading.rows[header][at] for at in reading.columns)
    if not (wanted.columns or wanted.width):
        _note_doubts(file, wanted, reading, names)
        if wanted.named and _has_two_fields(reading, sample, header, body):
            wanted = wanted._replace(columns=(1, 2))
    return _layout(reading, wanted)._replace(start=sample[body][0] if body else 0, names=names)


def _has_two_fields(reading: Reading, sample: Sample, header: int | None, body: int) -> bool:
    """Whether a row like `Ann,90,5` is a bad one, wherever it stands, and not one for Ann,90."""
    mark = reading.separator
    if mark == " " or not reading.fitting:
        return False
    rows = [Dialect(mark).split(sample[at][1]) for at in reading.fitting if at >= body]
    widths = {len(row) - reading.padding for row in rows}
    if header is not None:
        widths.add(len(Dialect(mark).split(sample[header][1])) - reading.padding)
    if widths == {2}:
        return mark == ","  # no other separator stands within numbers
    names = (reading.rows[at][0].rpartition(mark) for at in reading.fitting)
    return 2 in widths and any(found and last.isdigit() for _, found, last in names)


def _note_doubts(file: Split, wanted: Wanted, reading: Reading, names: Sequence[str]) -> None:
    """About readings that follow the rules, but may well not be what was meant."""
    rows, mark = reading.values(), reading.separator
    if wanted.named:
        ends = [row[0].split(None if mark == " " else mark)[1:][-1:] for row in rows]
        if names and " " != mark in names[0]:
            file.note(f"the names are all of {brief(names[0])}; --key picks one column")
        elif rows and all(end and Dialect("\t").number(end[0]) is not None for end in ends):
            file.note("only each row's last number is its value; --key and --value pick columns")
    elif (
        not names
        and reading.width > 1
        and rows[:1] == [[*map(str, range(reading.width))]]
        and any(map(marks_shown, reading.numbers()))
    ):
        file.note(
            f"{file.name}: the first row counts up from 0 like pandas' default header, "
            "and was read like any other"
        )


def _settle_brackets(file: Split, wanted: Wanted, sample: Sample, body: int) -> Layout:
    if any(_UNBRACKETED.fullmatch(line) for _, line in sample[:body]):
        raise JobError(f"{file.name}: some points are in brackets and some are not")
    text = " ".join(line for _, line in sample[body:])
    rows = [match[1] for match in islice(_IN_BRACKETS.finditer(text), MORE_LINES[0])]
    reading = _only_reading(file, _best_readings(rows or [""], wanted))
    _check_columns(file, wanted, reading, None)
    _note_skipped(file, sample[:body], None)
    return _layout(reading, wanted)._replace(start=sample[body][0] if body else 0, bracketed=True)


def _best_readings(lines: Sequence[str], wanted: Wanted) -> list[Reading]:
    """Those that fit the most lines."""
    if wanted.separator:
        return [Reading(lines, wanted.separator, wanted)]
    text = "".join(lines)
    present = [mark for mark in SEPARATORS.values() if mark in text]
    if wanted.width and "," in present and len(present) > 1:
        present.append(", ")
    readings = [Reading(lines, mark, wanted) for mark in present or " "]
    if not readings[1:]:
        return readings
    most = max(map(_rank, readings))
    return [reading for reading in readings if _rank(reading) == most]


def _rank(reading: Reading) -> tuple[bool, int, bool, int]:
    # Commas and spaces also occur within fields, and the other separators hardly do.
    is_plain = reading.separator in "\t;|" and reading.width > 1
    shape = reading.width if not reading.fitting else reading.width > 1
    return not reading.lacks_columns, len(reading.fitting), is_plain, shape


def _rivals(readings: list[Reading]) -> list[Reading]:
    """The readings that differ from the first, with it; or the one that a header bears out."""
    first = readings[0]
    rivals = [first, *(other for other in readings[1:] if other.values() != first.values())]
    if rivals[1:] and first.find_body()[0] is not None and rivals[1].find_body()[0] is None:
        return [first]
    return rivals


def _leave_doubt(readings: list[Reading]) -> bool:
    if len(readings[0].fitting) < FIRST_LINES - 2 or len(_rivals(readings)) > 1:
        return True
    numbers = readings[0].numbers()
    shown = set(map(marks_shown, numbers))
    return shown - {""} == {".,"} and (readings[0].separator == ";" or "," in "".join(numbers))


def _only_reading(file: Split, readings: list[Reading]) -> Reading:
    first, *others = _rivals(readings)
    if not others:
        return first
    one, other = next(
        pair for pair in zip(first.values(), others[0].values(), strict=True) if pair[0] != pair[1]
    )
    names = [_NAMES.get(reading.separator, "space") for reading in (first, others[0])]
    raise JobError(
        f"{file.name}: its rows can be read in two ways: as {brief(one)} at each {names[0]}, or as "
        f"{brief(other)} at each {names[1]}. Choose with --separator {names[0]} or --separator "
        f"{names[1]} (separator= in Python)"
    )


def _check_columns(file: Split, wanted: Wanted, reading: Reading, header: int | None) -> None:
    if reading.lacks_columns:
        names = " and ".join(repr(name) for name in wanted.columns if isinstance(name, str))
        raise JobError(
            f"{file.name}: no header has {names}; it starts with {brief(reading.rows[0])}"
        )
    if max(reading.columns) >= reading.width:
        raise JobError(
            f"{file.name}: there is no column {max(reading.columns) + 1}; rows have {reading.width}"
        )
    if wanted.named and reading.columns[0] == reading.columns[1]:
        raise JobError(f"{file.name}: the key and the value are the same column")
    if header is None:
        return
    row = reading.rows[header]
    for name in wanted.columns:
        if row.count(str(name)) > 1:
            raise JobError(f"{file.name}: two columns are named {name!r}; pick one by its number")
    if not (wanted.columns or wanted.named or row[0]):
        raise JobError(
            f"{file.name}: column 1 has no name, like the row numbers that pandas and R write; "
            f"pick the columns, as with --columns 2-{reading.width} (columns= in Python)"
        )


def _check_row_names(file: Split, wanted: Wanted, separator: str, top: Sample) -> None:
    """R's `write.table` numbers the rows, below a header that has no field for those numbers."""
    names, *rows = (Dialect(separator).split(line) for _, line in top)
    if not (names and rows) or any(len(row) != len(names) + 1 for row in rows):
        return
    is_quoted = all(line.startswith('"') for _, line in top)
    is_quoted = is_quoted and any(line.count('"') < 2 * (len(names) + 1) for _, line in top[1:])
    if is_quoted or (names[1:] and [row[0] for row in rows] == ["1", "2", "3"]):
        option = "--key 2 (key=" if wanted.named else f"--columns 2-{len(names) + 1} (columns="
        raise JobError(
            f"{file.name}: its header is one name short, as when R numbers the rows; "
            f"pick the columns, as with {option} in Python)"
        )


def _note_skipped(file: Split, skipped: Sample, header: int | None) -> None:
    titles = skipped[:header]
    if titles:
        more = f" and {len(titles) - 1:,} more lines" if titles[1:] else ""
        file.note(f"skipped the title {brief(titles[0][1])}{more}")
    if header is not None:
        file.note(f"skipped the header {brief(skipped[header][1])}")


def _layout(reading: Reading, wanted: Wanted) -> Layout:
    shown = [*map(marks_shown, reading.numbers())]
    usual = max(".,", key=shown.count)
    return Layout(
        reading.separator,
        0 if wanted.named and not wanted.columns else reading.width,
        reading.columns,
        decimal=wanted.decimal or (usual if usual in shown else ""),
        decimal_is_declared=wanted.decimal is not None,
        padding=reading.padding,
        unfit=reading.unfit_columns(),
    )
