"""The header of a Matrix Market file."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from fastmr.errors import RecordError, brief
from fastmr.formats.table.reading import MAX_TITLE_LINES
from fastmr.jobs.matmul.matrix import LAST_INDEX

_BANNER = "%%matrixmarket"
_MIRRORS = {"general": 0, "symmetric": 1, "skew-symmetric": -1}
_KINDS = {
    "coordinate": ("real", "double", "integer", "pattern"),
    "array": ("real", "double", "integer"),
}


class Header(NamedTuple):
    rows: int
    columns: int
    entries: int
    fields: int  # in an entry
    is_float: bool
    mirror: int  # the sign of a cell's twin across the diagonal, or 0
    end: int | None  # the offset of the first entry, if there is one

    @property
    def is_array(self) -> bool:
        return self.fields == 1


def read_header(name: str, lines: Iterable[tuple[int, str]]) -> Header | None:
    """From a file's (offset, line) pairs. None if it is not Matrix Market."""
    filled = ((number, at, line) for number, (at, line) in enumerate(lines, 1) if line.strip())
    # Below a title, it must still be found: the line of sizes would pass for a cell.
    top = islice(filled, MAX_TITLE_LINES + 1)
    banners = (entry for entry in top if _BANNER.lstrip("%") in entry[2].split()[0].lower())
    number, _, banner = next(banners, (0, 0, ""))
    match banner.lower().split():
        case [first, "matrix", form, kind, symmetry] if (
            first == _BANNER and kind in _KINDS.get(form, ()) and symmetry in _MIRRORS
        ):
            mirror = _MIRRORS[symmetry]
        case [_, *_]:
            raise RecordError(
                name,
                number,
                "expected %%MatrixMarket matrix, coordinate or array, real, integer or pattern, "
                f"and general, symmetric or skew-symmetric; found {brief(banner)}",
            )
        case _:
            return None
    body = (entry for entry in filled if not entry[2].lstrip().startswith("%"))
    number, _, line = next(body, (number, 0, ""))
    sizes = [int(word) if word.isdecimal() and len(word) < 20 else -1 for word in line.split()]
    wanted = ["rows", "columns"] + ["entries"] * (form == "coordinate")
    if len(sizes) != len(wanted) or not all(0 <= size <= LAST_INDEX for size in sizes):
        raise RecordError(name, number, f"expected sizes ({', '.join(wanted)}), not {brief(line)}")
    rows, columns = sizes[:2]
    if mirror and rows != columns:
        raise RecordError(name, number, f"a {symmetry} matrix must be square")
    if form == "array":
        entries, fields = rows * (rows + mirror) // 2 if mirror else rows * columns, 1
    else:
        entries, fields = sizes[2], 2 if kind == "pattern" else 3
    end = next((at for _, at, _ in body), None)
    return Header(rows, columns, entries, fields, kind in ("real", "double"), mirror, end)


def format_header(rows: int, columns: int, entries: int, is_float: bool) -> bytes:
    kind = "real" if is_float else "integer"
    return f"%%MatrixMarket matrix coordinate {kind} general\n{rows} {columns} {entries}\n".encode()
