import contextlib
import gzip
import math
import struct
import sys
from decimal import Decimal
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from fastmr._ext.base.system import cpu_levels
from fastmr._ext.table.fields import Dialect
from fastmr.errors import JobError, RecordError, UsageError
from fastmr.formats.base import Split
from fastmr.formats.table import Layout, TableInputFormat
from tests.support import cli, run

POINTS = [(1.5, -2), (30, 0.25), (5, 6)]
ENDS = ["\n", "\r\n", "\r"]


def splits(path, table, size=1 << 30):
    return table.splits(Split(str(path), path.stat().st_size), size)


def read(path, size=1 << 30, **options):
    table = TableInputFormat(**options)
    return [row for split in splits(path, table, size) for _, row in table.read(split)]


def same_number(text):
    found = Dialect(",").number(text)
    if math.isinf(float(text)):
        return found is None
    if text.lstrip("+-").isdigit():
        return type(found) is int and found == int(text)
    return struct.pack("d", found) == struct.pack("d", float(text))


@settings(max_examples=500)
@given(
    st.from_regex(
        r"[-+]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]+)([eE][-+]?[0-9]{1,3})?", fullmatch=True
    )
)
def test_numbers_are_read_as_python_reads_them(text):
    assert same_number(text)


def test_long_floats_and_near_ties_round_correctly():
    random = np.random.default_rng(1)
    numbers = (random.normal(size=20_000) * 10.0 ** random.integers(-70, 70, 20_000)).tolist()
    texts = [repr(number) for number in numbers]
    for number in numbers:
        tie = (Decimal(number) + Decimal(math.nextafter(number, 0))) / 2
        texts += [f"{tie:.18e}", f"{tie:.17e}"]
    texts += [str(edge + step) for edge in (2**53, 2**63, -(2**63), 2**64) for step in (-1, 0, 1)]
    texts += ["9007199254740993.0", "5e-324", "1e-400", "1e400", "-0.0", "0e999", "0" * 30 + "7"]
    assert [text for text in texts if not same_number(text)] == []


@pytest.mark.parametrize("text", ["", "-", ".", "1e", "e1", "1.2.3", "nan", "inf", "0x10", "1_0"])
def test_words_are_no_numbers(text):
    assert Dialect(",").number(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n30,0.25\n5,6",
        "\ufeff1.5, -2\r\n30, .25\r\n\r\n5, 6\r\n",
        "1.5\t-2\r30\t2.5e-1\r+5\t6\r",
        "  1.5   -2 \n 30 \t0.25\n5 6\n",
        "x;y\n1,5;-2\n;\n30;0,25\n5;6\n",
        "1,5 -2\n30 0,25\n5 6\n",
        'Points, 2024\n\n"x","y"\n"1.5","-2"\n"30","0.25"\n"5","6"\n',
        '"1,5",-2\n30,"0,25"\n5,6\n',
        "Größe,,\nx,y,\n1.5,\N{MINUS SIGN}2,\n30,0.25,\n,,\n5,6,\n",
        "My points\nx y\n1.5 -2\n30 0.25\n5 6\n",
        "# made by a script\n# x y\n1.5 -2\n30 0.25\n5 6\n",
        "(1.5,-2) (30,0.25)\n(5,6)",
        "Points\n[(1.5, -2), (30, 0.25), (5, 6)]\n",
        "(1,5;-2)(30;0,25)(5;6)\n",
    ],
)
def test_a_table_as_people_save_it_reads_alike_at_every_split_size(write, text):
    path = write("points", text)
    for size in range(1, len(text) + 2):
        assert read(path, size) == POINTS


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_encodings(write, encoding):
    path = write("points", "Größe äöü\nx;ü\n1,5;-2\n30;0,25\n5;6\n".encode(encoding))
    assert read(path, 5, encoding=encoding, columns="x,ü") == POINTS


def test_brackets_below_a_recoded_title(write):
    text = "Größe äöü\n(1.5,-2)\n(30,0.25) (5,6)\n"
    assert read(write("points", text.encode("latin-1")), encoding="latin-1") == POINTS
    with pytest.raises(RecordError, match="points:4: "):
        read(write("points", f"{text}(7,ü)".encode("latin-1")), encoding="latin-1")


@pytest.mark.parametrize("columns", ["x,y", "3,2", ["X", 2]])
def test_columns_by_name_or_number(write, columns):
    text = 'Title\nname,y,x,note\n"Doe, J",-2,1.5,\nB,0.25,30,"a ""b"""\nC,6,5,\n'
    assert read(write("points.gz", gzip.compress(text.encode())), columns=columns) == POINTS


def test_cells_may_mix_separators_and_keep_integers_exact(write):
    rows = [(1, 2**63 - 1, -(2**63)), (2, 3, 0.5)]
    for form in "{},{}\t{}\n", "{} {} {}\n", "{},{},{}\n", "{}, {} {}\n", "{};{};{}\n":
        assert read(write("m", "".join(form.format(*row) for row in rows)), width=3) == rows


def test_a_subclass_may_settle_the_layout(write):
    class Body(TableInputFormat):
        def settle(self, file):
            return Layout(" ", 2, (0, 1), start=4, comment="%")

    table = Body()
    [split] = splits(write("m", "9 9\n1 2\n% note\n3 4\n"), table)
    assert list(table.read(split)) == [(4, (1, 2)), (15, (3, 4))]


@pytest.mark.parametrize("form", ["({!r}, {!r}) ", "{!r},{!r}\n"])
def test_bulk_reading_also_of_one_endless_line(write, form):
    points = np.random.default_rng(2).normal(size=(30_000, 2))
    path = write("points", "".join(form.format(*point) for point in points.tolist()))
    table, block, found = TableInputFormat(), np.empty((7001, 2)), []
    for split in splits(path, table, 500_000):
        rows = table.rows(split)
        while count := rows.read_into(block):
            found.append(block[:count].copy())
    assert np.array_equal(np.concatenate(found), points)


FIELDS = st.from_regex(r" ?-?[0-9]{0,20}(\.[0-9]{0,22})?", fullmatch=True) | st.text("01.-+e x")


@settings(max_examples=150)
@given(st.lists(st.lists(FIELDS, min_size=2, max_size=3), max_size=12), st.sampled_from(ENDS))
def test_bulk_reading_agrees_with_float(tmp_path_factory, rows, end):
    path = tmp_path_factory.mktemp("in") / "points"
    rows = [["1.5", "2.5"]] * 40 + [each for row in rows for each in [row] + [["3", "-4.0"]] * 300]
    path.write_bytes(end.join(map(",".join, rows)).encode())
    expected = []
    for row in rows:
        with contextlib.suppress(ValueError):
            x, y = map(float, row[:2])
            if not "".join(row[2:]).strip() and math.isfinite(x + y):
                expected.append((x, y))
    table, block = TableInputFormat(), np.empty((len(rows), 2))
    [split] = splits(path, table)
    split.on_reject = lambda error: None
    assert block[: table.rows(split).read_into(block)].tobytes() == np.array(expected).tobytes()


_READ_IN_BULK = """
import os, sys, numpy
from fastmr.formats.base import Split
from fastmr.formats.table import TableInputFormat
table, block = TableInputFormat(), numpy.empty((int(sys.argv[2]), 1))
[split] = table.splits(Split(sys.argv[1], os.path.getsize(sys.argv[1])), 1 << 30)
table.rows(split).read_into(block)
sys.stdout.buffer.write(block)
"""


@pytest.mark.parametrize("level", cpu_levels())
def test_numbers_of_every_shape_at_each_cpu_level(write, level):
    random, texts = Random(3), []
    for longest in range(1, 26):  # batches of short numbers take fewer steps
        for _ in range(2000):
            digits = "".join(random.choices("0000123456789", k=random.randint(1, longest)))
            at, sign = random.randint(0, len(digits) + 3), random.choice(["", "-"])
            texts.append(sign + (digits if at >= len(digits) else f"{digits[:at]}.{digits[at:]}"))
    path = write("numbers", "\n".join(texts))
    command = sys.executable, "-c", _READ_IN_BULK, path, len(texts)
    found = run(*command, env={"FASTMR_CPU_LEVEL": level}).stdout
    assert found == np.array([*map(float, texts)]).tobytes()


@pytest.mark.parametrize("level", cpu_levels())
def test_long_floats_near_ties_at_each_cpu_level(write, level):
    random, texts = Random(4), []
    numbers = [random.uniform(1, 2) * 2.0 ** random.randint(-20, 62) for _ in range(3000)]
    for number in numbers + [2.0**power for power in range(-20, 64)]:
        for step in -math.ulp(number), math.ulp(number):
            for quarters in range(4):
                near = Decimal(number) + Decimal(step) * quarters / 4
                whole, _, fraction = f"{near:f}".partition(".")
                texts.append(
                    f"{whole}.{fraction:0<9}"[: max(random.randint(17, 24), len(whole) + 2)]
                )
    path = write("scores", "".join(f"{at:06} {text}\n" for at, text in enumerate(texts)))
    found = cli("average", path, env={"FASTMR_CPU_LEVEL": level}).stdout.split()[1::2]
    assert [
        text for text, mean in zip(texts, found, strict=True) if float(text) != float(mean)
    ] == []


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("1,2\n3\n4,5\n", 2, "expected 2 fields, found 1"),
        ("1,2,3\n3,4\n4,5\n", 1, "expected 2 fields, found 3"),
        ("x,y\n1,2\n\n3,\n", 4, "field 2: the value is missing"),
        ("x,y\n1,\n2,\n", 2, "field 2: the value is missing"),
        ("x,y,kind\n1,2,a\n3,4,b\n", 2, "--columns"),
        ("1,2\nnan,3\n", 2, "field 1: expected a number, found 'nan'"),
        ("NaN,NaN\n1,2\n", 1, "field 1: expected a number"),
        ("x,2\n1,2\n3,4\n", 1, "field 1: expected a number, found 'x'"),
        ("x,y\na,b\n1,2\n", 2, "field 1: expected a number, found 'a'"),
        ("1.5\t2.5\n3\t4,7\n", 2, "field 2: expected a number, found '4,7'"),
        ("1,234;5\n2;3\n", 1, "--decimal"),
        ("1.234;5\n2;3\n", 1, "--decimal"),
        ("1;2\n" * 20 + "1.5;2\n1.234;5\n", 22, "--decimal"),
        ("#DIV/0!,2\n3,4\n", 1, "field 1: expected a number"),
        ("#N/A,#N/A\n3,4\n", 1, "field 1: expected a number"),
        ('1,2\n"3,4\n', 2, "quote is not closed"),
        ("(1,2)\n(3,4) 5 (6,7)\n", 2, "expected a point in brackets, found '5'"),
        ("(1,2) (3,4", 1, "expected a point in brackets"),
        ("some\nplain\nprose\n", 2, "expected a number"),
    ],
)
def test_a_bad_row_is_named(write, text, line, reason):
    with pytest.raises(RecordError, match=reason) as caught:
        read(write("points", text))
    assert caught.value.line == line


def test_thousands_marks(write):
    assert read(write("a", "1.234,5;2\n1.000.000;3\n")) == [(1234.5, 2), (1_000_000, 3)]
    assert read(write("a", "1,234;2\n"), decimal=".") == [(1234, 2)]
    assert read(write("a", "1,234;2\n"), decimal=",") == [(1.234, 2)]
    assert read(write("a", "1,234;2\n" * 100 + "0,5;1\n"))[0] == (1.234, 2)
    assert read(write("a", "1.234;2\n" * 100 + "0.5;1\n"))[0] == (1.234, 2)
    assert read(write("a", "1.234;2\n"), decimal=",") == [(1234, 2)]
    for mark in " ", "\N{THIN SPACE}", "\N{RIGHT SINGLE QUOTATION MARK}":
        assert read(write("a", f"1{mark}234\t5{mark}000\n")) == [(1234, 5000)]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("a,b\n1,2\n", "a,c", "no header has 'a' and 'c'"),
        ("1,2\n", "3", "no column 3"),
        pytest.param("# note\n" * 5000 + "1,2\n", None, "no row among its first 4,000", id="notes"),
        ("a,a\n1,2\n", "a", "two columns are named"),
        (",x,y\n0,1,2\n", None, "--columns 2-3"),
        ("value\n1,5\n2,5\n", None, "shorter than its rows"),
        ("width,height\n1,5,2,5\n", None, "shorter than its rows"),
        ("a 1 b,2,c\n", "2", "--separator"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(write, text, columns, message):
    with pytest.raises(JobError, match=message):
        read(write("points", text), columns=columns)


@pytest.mark.parametrize("options", [{"separator": "ab"}, {"columns": "0"}, {"decimal": ";"}])
def test_wrong_options(options):
    with pytest.raises(UsageError):
        TableInputFormat(**options)


@pytest.mark.parametrize(
    ("text", "columns", "note"),
    [("0,1\n1.5,2\n", None, "pandas"), ("a,1,2\nTotal,1,2\n", "2-3", "looks like a total")],
)
def test_a_row_that_may_be_none_is_read_and_noted(write, text, columns, note):
    result = fastmr.Job(input_format=TableInputFormat(columns)).run(write("points", text))
    assert len(list(result)) == 2
    assert note in result.notes[0]


def test_a_job_reports_the_header_and_skips_bad_rows(write):
    path = write("in/points", b"Points\nx,y\n1,2\n3,oops\n\xff,1\n5,6\n")
    write("in/empty", "")
    write("in/header", "x,y\n")
    result = fastmr.Job(input_format=TableInputFormat()).run(path.parent, max_bad_records=2)
    assert [row for _, row in result] == [(1, 2), (5, 6)]
    assert [error.line for error in result.bad_records] == [4, 5]
    assert "skipped the header 'x,y'" in str(result.notes)


@pytest.mark.parametrize(
    "text", ['"x" "y"\n"4" 1.5 -2\n"7" 30 0.25\n"9" 5 6', "x\ty\n1\t1.5\t-2\n2\t30\t.25\n3\t5\t6"]
)
def test_the_row_numbers_of_r_are_not_taken_for_a_column(write, text):
    path = write("points", text)
    with pytest.raises(JobError, match=r"one name short.*--columns 2-3"):
        read(path)
    with pytest.raises(JobError, match=r"one name short.*--key 2|expected 2 fields"):
        fastmr.average(path)
    assert read(path, columns="2-3") == POINTS
    assert read(write("quoted", '"Points"\n"1.5","-2"\n"30","0.25"\n"5","6"\n')) == POINTS
