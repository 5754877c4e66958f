"""A file's first lines, as one separator would read them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from fastmr._ext.table.fields import Dialect
from fastmr.formats.table.layout import Column, Wanted

MAX_TITLE_LINES = 8

_CELL_ERROR = r"#(N/?[AV]\b|[A-Z][A-Z/0]+[!?])"  # a spreadsheet's, such as #DIV/0!
_COMMENT = re.compile(rf"(?!{_CELL_ERROR})(#|%|//)")
# What is meant as a value, although it is no number, and so cannot name a column.
_VALUE = re.compile(
    r"[-+\N{EN DASH}$€£(.<>~]*\d|[-+]?(nan|inf|infinity|n/?a|null|none|[-?]+)$|" + _CELL_ERROR,
    re.IGNORECASE,
)
# Tells a header below a title from a bad first row below a header.
_USUAL_NAMES = {"name", "key", "id", "label", "score", "value", "row", "x", "x1", "y"}


class Reading:
    """Which lines are rows, and which of those above them are title and header."""

    width: int
    columns: tuple[int, ...]

    def __init__(self, lines: Sequence[str], separator: str, wanted: Wanted) -> None:
        self.separator, self._lines, self._wanted = separator, lines, wanted
        self._dialects = [Dialect(separator, mark, True) for mark in wanted.decimal or ".,"]
        self.rows = [self._dialects[0].split(line) for line in lines]
        self.header = self._find_named_columns()
        self.lacks_columns = self.header is None and str in map(type, wanted.columns)
        self.padding = 0
        if wanted.named and not wanted.columns:
            self._cut_at_last_separator()
        else:
            self._choose_columns()
        self._numeric = self.columns[wanted.named :]
        self.fitting = [at for at, row in enumerate(self.rows) if self._fits(row)]
        if wanted.named and separator == " ":
            self.fitting = [*dropwhile(self._is_remark, self.fitting)]

    def values(self) -> list[list[str]]:
        return [[self.rows[at][column] for column in self.columns] for at in self.fitting]

    def numbers(self) -> list[str]:
        return [self.rows[at][column] for at in self.fitting for column in self._numeric]

    def unfit_columns(self) -> tuple[int, ...]:
        """Columns without numbers, where the user may have meant to pick others."""
        if self.fitting or self._wanted.columns or self._wanted.width:
            return ()
        if self._wanted.named:
            return (1,)
        rows = [row for row in self.rows if self._has_width(row)]
        unfit = [at for at in self.columns if not any(self._is_number(row[at]) for row in rows)]
        return tuple(unfit) if len(unfit) < self.width else ()

    def _find_named_columns(self) -> int | None:
        names = [name for name in self._wanted.columns if isinstance(name, str)]
        found = (
            at
            for at, row in enumerate(self.rows)
            if all(find_column(row, name) is not None for name in names)
        )
        return next(found, None) if names else None

    def _cut_at_last_separator(self) -> None:
        # An empty last column is no padding if a header names it, or an early row fills it.
        rows = self.rows[len(self.rows) // 2 :]
        rows += [row for row in self.rows if len(row) == len(self.rows[-1])]
        self.padding = min(len(row) - _filled(row) for row in rows)
        self.rows = [self._dialects[0].split_last(line, self.padding) for line in self._lines]
        self.width, self.columns = 2, (0, 1)

    def _choose_columns(self) -> None:
        wanted = self._wanted
        rows = [row for row in self.rows if any(map(self._is_number, row))] or self.rows[-1:]
        usual = Counter(map(len, rows)).most_common(1)[0][0]
        if not wanted.columns:
            above = self.rows[: self.rows.index(rows[0])][-1:]  # a header may name an empty column
            filled = max(_filled(row) for row in above + rows if len(row) == usual)
            self.width = wanted.width or max(filled, 1)
            self.columns = tuple(range(self.width))
            return
        header = [] if self.header is None else self.rows[self.header]
        self.width = _filled(header) or usual
        self.columns = tuple(self._place(column, header) for column in wanted.columns)

    def _place(self, column: Column, header: list[str]) -> int:
        if isinstance(column, str):
            return find_column(header, column) or 0
        return column - 1 if column > 0 else max(self.width - 1, 0)

    def _is_number(self, field: str) -> bool:
        if field.endswith(","):  # that is a separator, not a decimal mark
            return False
        first, last = self._dialects[0], self._dialects[-1]
        return first.number(field) is not None or last.number(field) is not None

    def _has_width(self, row: list[str]) -> bool:
        return _filled(row) <= self.width <= len(row) and max(self.columns) < self.width

    def _fits(self, row: list[str]) -> bool:
        if self.lacks_columns or not self._has_width(row):
            return False
        if (
            self._wanted.named
            and self.separator == " "
            and row[self.columns[0]].endswith((",", ";"))
        ):
            return False  # as in `Ann, 90`
        return all(map(self._is_number, [row[column] for column in self._numeric]))

    def find_body(self) -> tuple[int | None, int]:
        """The header's line, if there is one, and the first line below title and header."""
        if self.header is not None:
            return self.header, self.header + 1
        skips_second = self._wanted.named and self.fitting[:2] == [0, 2]
        if skips_second and self._has_width(self.rows[1]) and self._is_usual_header(1):
            return 1, 2  # the title ends in a number, as in `Class of 2024`
        above = range(self.fitting[0] if self.fitting else len(self.rows))
        headers = [at for at in above if self._may_be_header(at)]
        usual = [at for at in headers if _USUAL_NAMES & {name.lower() for name in self.rows[at]}]
        header = next(iter(usual + [at for at in headers if not self._is_comment(at)]), None)
        # Without a header, names that lack a score look just like more lines of a title.
        is_unsure = header is None and (self._wanted.named or not self.fitting)
        titles = 0
        for at in above:
            if at == header:
                return at, at + 1
            if not self._is_comment(at):
                titles += 1
                if self._is_bad_row(self.rows[at], header is not None):
                    return None, at
            if titles > (1 if is_unsure else MAX_TITLE_LINES):
                return None, 0
        return None, len(above)

    def is_short_header(self, at: int) -> bool:
        """Whether a line that was taken for a title names fewer columns than the rows have."""
        row = self.rows[at]
        if self.separator == " " or self._is_comment(at):
            return False
        if not (self.fitting and 0 < len(row) < self.width):
            return False
        is_list = len(row) > 1 and all(row) and f"{self.separator} " not in self._lines[at]
        return self._is_usual_header(at) or (is_list and not any(map(_VALUE.match, row)))

    def _is_usual_header(self, at: int) -> bool:
        return all(name.lower() in _USUAL_NAMES for name in self.rows[at])

    def _is_comment(self, at: int) -> bool:
        return bool(_COMMENT.match(self._lines[at]))

    def _is_remark(self, at: int) -> bool:
        """Like `# saved in 2024`. A name may be `#tag`, or `#` alone."""
        words = self._lines[at].split()
        return len(words) > 2 and words[0] in ("#", "%", "//")

    def _may_be_header(self, at: int) -> bool:
        row = self.rows[at]
        if not self._has_width(row) or not row[self._numeric[-1]]:
            return False
        name, value = row[self.columns[0]], row[self.columns[-1]]
        if self._wanted.named and self.separator == " " and len(name.split()) > 1:
            return value.lower() in _USUAL_NAMES  # a title has more words than a header
        return not any(_VALUE.match(row[column]) for column in self._numeric)

    def _is_bad_row(self, row: list[str], is_above_header: bool) -> bool:
        if row and self._is_number(row[0]) and not (is_above_header and self.separator == " "):
            return True
        if is_above_header or not self._has_width(row):
            return False
        values = [row[column] for column in self._numeric]
        return any(map(_VALUE.match, values)) or (self._wanted.named and not all(values))


def find_column(header: Sequence[str], name: str) -> int | None:
    """A name in another case will do, if the header does not have it as it is."""
    for names, wanted in (header, name), ([*map(str.casefold, header)], name.casefold()):
        if wanted in names:
            return names.index(wanted)
    return None


def _filled(row: list[str]) -> int:
    """The row's width without the empty fields at its end."""
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width
