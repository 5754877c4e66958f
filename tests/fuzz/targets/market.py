"""Matrix Market files, against a strict reading of the format in plain Python."""

import io
import re
from collections import Counter

from fastmr._ext.matmul.lines import LineWriter
from fastmr._ext.matmul.mapper import CellMapper
from fastmr._ext.matmul.records import CellDecoder
from fastmr._ext.task.context import Context
from fastmr.errors import JobError
from fastmr.jobs.matmul.formats import MatrixInputFormat
from tests.fuzz.case import cut_lines, decoded
from tests.fuzz.targets.numbers import plain_number

SEEDS = [
    "%%MatrixMarket matrix coordinate real general\n% note\n3 4 3\n1 1 1.5\n3 4 -2e3\n1 1 2\n",
    "%%MatrixMarket matrix coordinate integer symmetric\r\n\r\n3 3 2\r\n2 1 7\r\n3 3 -1\r\n",
    "%%MatrixMarket matrix coordinate pattern skew-symmetric\n3 3 2\n2 1\n3 2\n",
    "%%MatrixMarket matrix array double general\n2 2\n1\n2\n3\n4.5\n",
    "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n-9223372036854775808\n3\n",
    "%%matrixmarket matrix array real symmetric\n2 2\n1\n2\n3\n4\n",
    "%%MatrixMarket matrix coordinate real general\n9223372036854775807 9223372036854775807 2\n"
    "9223372036854775807 9223372036854775807 1\n1 72057594037927936 2\n",
    "%%MatrixMarket matrix coordinate complex hermitian\n1 1 1\n1 1 1 1\n",
    "0,1,2\n1,0\t3.5\n",
]
_MIRRORS = {"general": 0, "symmetric": 1, "skew-symmetric": -1}


def check(case):
    file, reader, bits = case.file(case.data), MatrixInputFormat(), case.choose(24, 4, 0)
    file.on_reject, text = None, io.BytesIO()
    writer = LineWriter(text, True, b"  ")
    decoder = CellDecoder(writer, bits)
    context = Context(decoder, {}, {}, 1 << 20, "")
    try:
        expected, is_valid = cells_of(case.data), True
    except ValueError:  # an entry that the header rules out
        expected, is_valid = None, False
    try:
        for split in reader.splits(file, case.split_size(case.data)):
            CellMapper(bits).map_split(split, reader, context)
    except JobError as error:
        assert expected is None, error
        return
    assert is_valid
    context.close()
    decoder.close()
    writer.close()
    found = Counter()
    for row, column, value in map(bytes.split, text.getvalue().splitlines()):
        found[int(row), int(column)] += float(value)
    if expected is not None:
        assert found.keys() == expected.keys()
        # The order in which floats are added is not the parser's business.
        assert all(found[cell] == values[0] for cell, values in expected.items() if not values[1:])


def cells_of(data):
    """The values in each cell. None if the file is not plainly spelled."""
    lines = [decoded(line) for _, _, line in cut_lines(data) if line]
    if not lines or None in lines:
        return None
    banner = re.fullmatch(
        "%%matrixmarket matrix (coordinate|array) (real|double|integer|pattern) "
        "(general|symmetric|skew-symmetric)",
        lines[0].lower(),
    )
    body = [line.split(" ") for line in lines[1:] if line[0] != "%"]
    if not (banner and body and all(re.fullmatch("[0-9]{1,18}", size) for size in body[0])):
        return None
    sizes, *entries = [[plain_number(word, ".") for word in words] for words in body]
    if any(None in entry for entry in entries):
        return None
    form, kind, mirror = banner[1], banner[2], _MIRRORS[banner[3]]
    rows, columns, *count = sizes
    fields = 1 if form == "array" else 2 if kind == "pattern" else 3
    require(len(count) == (form == "coordinate") and (form, kind) != ("array", "pattern"))
    require(all(len(entry) == fields for entry in entries) and not (mirror and rows != columns))
    if form == "array":
        places = array_places(rows, columns, mirror)
        entries = [[*next(places, (0, 0)), value] for [value] in entries]
    cells = {}
    for row, column, value, *_ in ([*entry, 1] for entry in entries):
        if float in (type(row), type(column)):
            return None
        require(1 <= row <= rows and 1 <= column <= columns)
        require(kind != "integer" or type(value) is int)
        require(not (mirror < 0 and row == column and value))
        cells.setdefault((row, column), []).append(float(value))
        if mirror and row != column:
            cells.setdefault((column, row), []).append(float(mirror * value))
    return cells


def array_places(rows, columns, mirror):
    for column in range(1, columns + 1 if rows else 0):
        for row in range(column + (mirror < 0) if mirror else 1, rows + 1):
            yield row, column


def require(condition):
    if not condition:
        raise ValueError
