"""A number on each line, one by one and in bulk, against `int` and `float`."""

import math
import re
from array import array

from fastmr._ext.table.rows import RowReader
from fastmr.formats.table import Layout
from fastmr.formats.text import TextInputFormat
from tests.fuzz.case import assert_same, cut_lines

APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}"
SPACES = " \N{THIN SPACE}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
SEEDS = [
    "1.234\n 4 999\n4 99\n1\N{THIN SPACE}234.5\n1\N{RIGHT SINGLE QUOTATION MARK}234\n",
    "0\n-0\n+7\n-0.0\n.5\n5.\n1e5\n1E-5\n1e+05\n1e\n-\n.\nnan\n0x10\n1_000\n",
    "9223372036854775807\n9223372036854775808\n-9223372036854775808\n-9223372036854775809\n",
    "9007199254740993\n9007199254740993.0000000001\n1.7976931348623157e308\n1.8e308\n",
    "4.9e-324\n2.4703282292062327e-324\n2.2250738585072011e-308\n0e999999999999999999999\n",
    "1,5\n1,234\n1.234,5\n1,234.5\n1'234\n1\N{NO-BREAK SPACE}234,5\n\N{MINUS SIGN}3\n 4 \n",
    "123456789012345\n1234567.89012345\n-0.00000000000001\n12.25\n-3\n" * 6,
    "0." + "0" * 400 + "1e400\n" + "0" * 30 + "12\n" + "7" * 310,
    "-" + "0" * 5000 + "9" * 20,
]


def plain_number(text, mark):
    """What a number without blanks or thousands marks stands for; otherwise None."""
    mark = re.escape(mark)
    if not re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?", text, re.ASCII):
        return None
    if math.isinf(real := float(text.replace(",", "."))):
        return None
    whole = re.fullmatch(r"([-+]?)0*(\d+)", text)
    return int(whole[1] + whole[2]) if whole else real


def respelled(text, mark):
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    group = f"[{',' if mark == '.' else '.'}{APOSTROPHES}{SPACES}]"
    whole = text.partition(mark)[0]
    if grouped := re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({group})\d{{3}}(\1\d{{3}})*", whole):
        text = grouped[0].replace(grouped[1], "") + text[grouped.end() :]
    return plain_number(text, mark)


def check(case):
    data = case.sometimes_long().decode(errors="replace").replace(";", "").replace('"', "").encode()
    decimal = case.choose(".", ",", "")
    layout = Layout(";", 1, (0,), 0, decimal, bool(decimal) and case.choose(True, False))
    dialect, reals = layout.dialect(), []
    for _, _, line in cut_lines(data):
        text = line.decode()
        number = dialect.number(text)
        if not decimal and re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text, re.ASCII):
            assert number is None, text  # between semicolons, either mark may group thousands
        elif plain_number(text, decimal or ".") is not None or layout.decimal_is_declared:
            assert_same(number, respelled(text, decimal or "."))
        elif number is not None:
            assert repr(number) in [repr(respelled(text, mark)) for mark in decimal or ".,"], text
        if number is not None:
            reals.append(float(number))

    found = array("d", bytes(8 * len(reals) + 8))
    count = RowReader(TextInputFormat().lines(case.file(data)), layout).read_into(found)
    assert found[:count].tolist() == reals
