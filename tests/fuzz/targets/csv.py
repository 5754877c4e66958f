"""CSV, cut into splits, against the standard library's reader in the layout that was settled."""

import csv

from fastmr.errors import JobError
from fastmr.formats.csv import CsvInputFormat
from tests.fuzz.case import BOM, assert_same, cut_lines, take_rejected

SEEDS = [
    "a,b\n1,2\n3,4\n",
    '\ufeffReport\r\n\r\na;b;\r\n"x;""y""";1,5;\r\n;;\r\n"two\r\nlines";2;\r\n',
    'a, b\n1, "p, q"\n2, "\n"\n3, 5" disk\n' * 3,
    'a,b\n1,b\na,b\n\ufeff"a",b\n',
    'a\tb\n"open\t1\n',
    'a|b\n"x" y|1\n1|2|3\n4\n',
    b"a,b\ncaf\xe9,1\n'q,',2e3\n",
]


def check(case):
    data = case.sometimes_long()
    table = CsvInputFormat(
        case.choose(None, None, ",", ";", "space"),
        header=case.choose(True, True, False, ["a", "b"]),
        quote=case.choose('"', '"', "'", None),
        columns=(columns := case.choose(None, None, None, ["b"])),
        types=(types := case.choose(None, None, None, {"b": float}, {"b": int})),
        errors=case.choose("surrogateescape", "strict"),
    )
    file = case.file(data)
    whole = outcome(table, file, [file])
    try:
        splits = table.splits(file, max(case.split_size(data) - 2, 1))
    except JobError:
        assert whole is None
        return
    assert_same(outcome(table, file, splits), whole)
    if whole:
        assert_same(by_columns(table, file), ([row for _, row in whole[0]], whole[1]))
    if file.layout and not (columns or types) and table.errors != "strict":
        expected = by_standard_library(data, file.layout)
        if expected and len(set(file.layout.names)) == file.layout.width > 0:
            assert_same(whole, expected)


def outcome(table, file, splits):
    take_rejected(file)
    try:
        return [pair for split in splits for pair in table.read(split)], take_rejected(file)
    except JobError:
        return None


def by_columns(table, file):
    reader, rows = table.read(file), []
    while (batch := reader.read_columns(50))[1]:
        rows += [
            dict(zip(batch[0], row, strict=True)) for row in zip(*batch[0].values(), strict=True)
        ]
    return rows, take_rejected(file)


def by_standard_library(data, layout):
    """The records and the numbers of the bad lines, or None where the library is stricter."""
    places = [(number, at) for number, at, _ in cut_lines(data) if at >= layout.start]
    text = data[places[0][1] :] if places else b""
    lines = (text if layout.start else text.removeprefix(BOM)).splitlines(keepends=True)
    reader = csv.reader(
        [line.decode(errors="surrogateescape") for line in lines],
        delimiter=layout.separator,
        quotechar=layout.quote,
        quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        skipinitialspace=layout.skips_spaces,
        strict=True,
    )
    records, bad = [], []
    while (first := reader.line_num) < len(lines):
        try:
            fields = next(reader)
        except csv.Error:
            return None
        if not any(fields) or (len(fields) == 1 and lines[first].isspace()):
            continue
        if len(fields) < layout.width or any(fields[layout.width :]):
            bad.append(places[first][0])
        elif not repeats_header(fields[: layout.width], layout.header):
            records.append((places[first][1], dict(zip(layout.names, fields, strict=False))))
    return records, bad


def repeats_header(fields, header):
    first = fields[0][1:].strip('"') if fields[0].startswith("\ufeff") else fields[0]
    return len(header) > 1 and (first, *fields[1:]) == header
