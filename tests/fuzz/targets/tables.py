"""Tables of numbers, and of names with numbers: every fast path against a reading by fields."""

import re
from array import array

from fastmr.errors import JobError
from fastmr.formats.table import TableInputFormat
from fastmr.jobs.average import ScoresInputFormat
from tests.fuzz.case import Collected, assert_same, cut_lines, decoded, take_rejected

SEEDS = [
    "1,2\n3.5,-4\n5e2,6\n" * 8,
    "\ufeffA title\r\n\r\nx;y\r\n1,5;2\r\n3;4,25\r\n;\r\n1.234,5;7\r\n",
    'name,x,y\n"Lee, ""A""",90,1\nBo,80.5,2\n,3,4\nCy,n/a,5\n',
    "Ann,90\nBo,85.5\n" * 30 + "Cy,1,234\nDi,7\n",
    "Ann Lee 90\nBo\t85.5\n  Cy  70 \n" * 6,
    "1, 2, 3\n4, 5, 6\n7,8\t9\n10|11|12\n",
    "(20,30) (50,61)\n[(1.5, 2), (3,4)] (5\n",
    b"x\ty\t\n1\t2\t\n\xe9\t3\t\n99999999999999999999\t4\t\n",
    b"Donn\xe9es\n(1,2) (3,4)\n",
]
_POINT = re.compile(r"\([^()]*[0-9][^()]*\)")


def check(case):
    data = case.sometimes_long()
    options = {
        "columns": case.choose(None, None, None, (2, 1), (1, -1), ("x", "y")),
        "separator": case.choose(None, None, None, ",", ";", "tab", "space"),
        "decimal": case.choose(None, None, ".", ","),
        "errors": case.choose("strict", "replace"),
    }
    width = case.choose(None, "named", 3)
    if width == "named":
        table = ScoresInputFormat(**options)
    else:
        table = TableInputFormat(**options, width=width)
    file = case.file(data)
    try:
        file.layout = table.settle(file)
    except JobError:
        return
    splits = file.cut(case.split_size(data))
    whole = list(table.read(file))
    rejected = take_rejected(file)
    if not file.layout.columns:
        assert not whole
        return
    if file.layout.bracketed:
        text = data[file.layout.start :].decode(errors="replace")
        if not (rejected or options["columns"]):
            assert len(_POINT.findall(text)) <= len(whole) <= text.count("(")
    else:
        assert_same((whole, rejected), by_fields(data, file.layout, table))
    if table.named:
        pumped = Collected()
        assert sum(table.read(split).pump(pumped.context) for split in splits) == len(whole)
        assert_same(pumped.finish(), whole)
    else:
        room = array("d", bytes(8 * len(file.layout.columns) * case.choose(300, 1, 5)))
        found = []
        for rows in map(table.rows, splits):
            while count := rows.read_into(room):
                found += room[: count * rows.width]
        assert found == [float(number) for _, row in whole for number in row]
    assert_same(take_rejected(file), rejected)


def by_fields(data, layout, table):
    """The records, and the numbers of the bad lines."""
    dialect, records, bad = layout.dialect(), [], []
    for number, at, line in cut_lines(data):
        if (text := decoded(line, errors=table.errors)) is None:
            bad.append(number)
        elif at >= layout.start:
            try:
                fields = chosen_fields(text, layout, dialect)
            except ValueError:
                bad.append(number)
                continue
            if not fields:
                continue
            row = [dialect.number(field) for field in fields[table.named :]]
            if None in row or not fields[0]:
                bad.append(number)
            elif table.named:
                records.append((fields[0], row[0]))
            else:
                records.append((at, tuple(n if -(2**63) <= n < 2**63 else float(n) for n in row)))
    return records, bad


def chosen_fields(text, layout, dialect):
    """None for a blank row, and ValueError for one of another width."""
    if not layout.width:
        if not text.strip(f' \t"{layout.separator}'):
            return None
        name, number = dialect.split_last(text, layout.padding)
        return name, number
    fields = dialect.split(text)
    if fields and not any(fields):
        return None
    if len(fields) < layout.width or any(fields[layout.width :]):
        raise ValueError
    return [fields[column] for column in layout.columns]
