import csv
import gzip
import io
from datetime import date

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from fastmr import CsvInputFormat
from fastmr.errors import JobError, RecordError, UsageError
from fastmr.formats.base import Split

ROWS = [{"name": "Zoë", "paid": 1.5}, {"name": "Doe, J", "paid": None}, {"name": "B", "paid": 20}]


def read(path, size=1 << 30, **options):
    table = CsvInputFormat(**options)
    splits = table.splits(Split(str(path), path.stat().st_size), size)
    rows = [row for split in splits for _, row in table.read(split)]
    assert [row for split in splits for row in rows_of_columns(table.read(split))] == rows
    return rows


def rows_of_columns(reader):
    while (batch := reader.read_columns(40))[1]:
        for values in zip(*batch[0].values(), strict=True):
            yield dict(zip(batch[0], values, strict=True))


FIELDS = st.text(',"\r\n aé', max_size=6)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(FIELDS, FIELDS).filter(any), max_size=6),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_python_writes_is_read_at_every_split_size(tmp_path_factory, rows, quoting):
    text, path = io.StringIO(), tmp_path_factory.mktemp("in") / "rows.csv"
    csv.writer(text, quoting=quoting).writerows([("a", "b\nc"), *rows])
    path.write_bytes(text.getvalue().encode())
    for size in range(1, path.stat().st_size + 1):
        assert read(path, size, separator=",") == [{"a": a, "b\nc": b} for a, b in rows]


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n5" disk,"x\n1,2\n"\n' + "1,2\n" * 30_000 + '"\n' + "3,4\n" * 30_000 + '",y\n7",8\n',
        "a,b\n" + '"\n",1\n' * 30_000,
        "a,b\n" + f"1,{'x' * 1000}\n" * 12_000 + '"1\n2",3\n',
    ],
    ids=["long field", "fits both ways", "no quote in reach"],
)
def test_a_split_far_from_its_opening_quote(write, text):
    csv.field_size_limit(1 << 20)
    assert read(write("rows.csv", text), len(text) // 13) == [*csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize(
    "text",
    [
        'name,paid\nZoë,1.5\n"Doe, J",\nB,20',
        '\ufeffName,PAID\r\nZoë,1.5\r\n\r\n"Doe, J",\r\n,\r\nB,20\r\n',
        "sep=;\nname;paid\nZoë;1,5\nDoe, J;\nB;20\n",
        "Payments\t\n\t\nname\tpaid\nZoë\t1.5\nDoe, J\t\nB\t20\n",
        'Payments, May\n\nid,name,paid\n1,Zoë,1.5\n2,"Doe, J",\n3,B,20\n',
        'name, paid\nZoë, 1.5\n"Doe, J", \nB, "20"\n',
        'name,paid,,\nZoë,"1,5",,\n"Doe, J",,,\nB,20,,\n',
        'Who,What\nname,paid\nZoë,1.5\n"Doe, J",\nB,20\n',
        'name,paid\nZoë,1.5\nname,paid\n"Doe, J",\nB,20\nname,paid\n',
        '\ufeff"name","paid"\r\nZoë,1.5\r\n\ufeff"name","paid"\r\n"Doe, J",\r\nB,20\r\n',
        ',name,paid\n0,Zoë,1.5\n1,"Doe, J",\n2,B,20\n',
    ],
)
def test_exports_as_people_save_them(write, text):
    for size in 1, 7, 1000:
        path = write("rows.csv", text)
        assert read(path, size, columns=["name", "paid"], types={"paid": float}) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings_and_compression(write, encoding):
    data = 'é;b\r\n"ü\r\n€";1\r\n'.encode(encoding)
    for path in write("rows.csv", data), write("rows.csv.gz", gzip.compress(data)):
        assert read(path, 3, encoding=encoding) == [{"é": "ü\r\n€", "b": "1"}]


def test_only_a_whole_header_counts_as_repeated(write):
    path = write("joined.csv", "from,to\nx,to\nfrom,to\nfrom,y\n")
    result = fastmr.Job(lambda _, row: (row["from"], row["to"]), input_format=CsvInputFormat()).run(
        path
    )
    assert list(result) == [("from", "y"), ("x", "to")]
    assert "header where it is repeated" in str(result.notes)
    assert read(write("words.csv", "word\nword\n")) == [{"word": "word"}]
    assert read(write("plain.csv", "1,2\n1,2\n"), header=False) == [{"1": "1", "2": "2"}] * 2


@pytest.mark.parametrize("errors", ["surrogateescape", "replace", "ignore", "backslashreplace"])
@pytest.mark.parametrize("header", [b"caf\xe9,b\n", b"a,caf\xe9\n"])
def test_a_repeated_header_with_bad_bytes(write, header, errors):
    rows = read(write("joined.csv", (header + b"x,1\n") * 2), errors=errors)
    assert [list(row.values()) for row in rows] == [["x", "1"]] * 2


@pytest.mark.parametrize("header", ['"size ("")",b\n', 'a,"size ("")"\n'])
def test_a_repeated_header_with_quotes(write, header):
    rows = read(write("joined.csv", (header + "x,1\n") * 2))
    assert [list(row.values()) for row in rows] == [["x", "1"]] * 2


def test_bad_bytes_in_an_unused_column_of_a_row_that_ends_like_the_header(write):
    assert read(write("rows.csv", b"a,b\ncaf\xe9,b\n"), columns=["b"]) == [{"b": "b"}]


def test_integers_with_a_zero_fraction(write):
    path = write("rows.csv", f"n\n3.0\n-{2**62 + 1}.00\n")
    assert read(path, types={"n": int}) == [{"n": 3}, {"n": -(2**62) - 1}]
    for text, message in ("3.5", "an integer, found '3.5'"), ("1.000", "decimal="), ("1e3", "1e3"):
        with pytest.raises(RecordError, match=message):
            read(write("rows.csv", f"n\n{text}\n"), types={"n": int})


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk"])
def test_a_separator_may_be_half_of_a_character(write, encoding):
    text = b"\x83|".decode(encoding)
    path = write("rows.csv", f"a|b\n{text}|1\n".encode(encoding))
    assert read(path, encoding=encoding) == [{"a": text, "b": "1"}]


def test_options(write):
    path = write("rows.csv", '1,"x\n2,2024-01-31\n')
    assert read(path, header=False, quote=None)[0] == {"1": "1", "2": '"x'}
    path = write("rows.csv", "1 2024-01-31\n")
    types = {"id": int, "day": date.fromisoformat}
    rows = read(path, separator=" ", header=["id", "day"], types=types)
    assert rows == [{"id": 1, "day": date(2024, 1, 31)}]
    assert read(write("empty.csv", "")) == read(write("header.csv", "a,b\n")) == []
    assert read(write("one.csv", "a\nx;y\n\nz\n")) == [{"a": "x;y"}, {"a": "z"}]
    with pytest.raises(UsageError):
        CsvInputFormat(columns="a")


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        (b'a,b\n"1\n1",2\n3\n4,5\n', 4, "expected 2 fields, found 1"),
        (b"a,b\n1,2\n3,4,5\n4,5\n", 3, "expected 2 fields, found 3"),
        (b'a,b\n1,2\n"x"y,4\n4,5\n', 3, "after its closing quote"),
        (b"a,b\n1,2\n\xff,4\n4,5\n", 3, "--encoding"),
        (b"a,b\n1,2\n3,x\n4,5\n", 3, "column 'b': expected a number, found 'x'"),
        (b"a;b\n1;2\n3;1,234\n4;5\n", 3, "decimal="),
        (b"a;b\n1;2\n3;1.234\n4;5\n", 3, "decimal="),
    ],
)
def test_a_bad_row_is_named_or_skipped(write, text, line, reason):
    job, path = fastmr.Job(input_format=CsvInputFormat(types={"b": float})), write("a.csv", text)
    with pytest.raises(RecordError, match=reason) as caught:
        job.run(path)
    assert caught.value.line == line
    assert [row["b"] for _, row in job.run(path, max_bad_records=1, split_size=5)] == [2, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b\n1,2\n"3,4\n5,6\n', "3: a quote is not closed"),
        ('a,b\n"3,4\n5,6\n', "2: a quote is not closed"),
        ('a,b\n"3"x,4\n5,6\n', "2: field 1 goes on"),
        ('"a"x,b\nc,d\n5,6\n', "1: field 1 goes on"),
        ("a,b;c\n1,2;3\n", "separator="),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("1,2\n3,4\n", "header=False"),
        ("größe,b\n1,2\n".encode("cp1252"), "1: field 1 is not valid utf-8"),
        ("a,b\n1,2\n".encode("utf-16"), "1: field 1 is not valid utf-8"),
        ("price\n1,5\n2,5\n", "expected 1 fields, found 2"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(write, text, message):
    with pytest.raises(JobError, match=message):
        read(write("rows.csv", text))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (",Sales,\na,b,c\n1,2,3\n", "skipped the title 'Sales'"),
        ("Ann,90\nBob,80\n", "header=False"),
        ("a,b,c\n" + "x,y,1\n" * 50 + "Total,,50\n", "looks like a total"),
    ],
    ids=["title", "no header", "total"],
)
def test_a_doubt_is_noted(write, text, note):
    [found] = fastmr.Job(input_format=CsvInputFormat()).run(write("rows.csv", text)).notes
    assert note in found


def test_a_bad_row_leaves_nothing_in_a_batch(write):
    class Rows(fastmr.BatchMapper):
        def map_batch(self, batch, context):
            context.write_many(None, batch)

    path = write("a.csv", "s,day,x,n\né,2024-01-31,,1\nb,2024-01-31,1,1.5\nc,,1e3,-1'000\n")
    types = {"day": date.fromisoformat, "x": float, "n": int}
    job = fastmr.Job(Rows, input_format=CsvInputFormat(types=types))
    assert [[*row.values()] for _, row in job.run(path, max_bad_records=1, executor="inline")] == [
        ["é", date(2024, 1, 31), None, 1],
        ["c", None, 1000, -1000],
    ]


def test_a_batch_of_only_bad_rows_is_not_the_end(write):
    path = write("a.csv", "n\n" + "x\n" * 20 + "1\n")
    split = Split(str(path), path.stat().st_size)
    split.on_reject = lambda error: None
    assert [*rows_of_columns(CsvInputFormat(types={"n": int}).read(split))] == [{"n": 1}]


def test_a_mappers_failure_names_the_line(write):
    job = fastmr.Job(lambda _, row: (int(row["a"]), 1), input_format=CsvInputFormat())
    with pytest.raises(RecordError, match=r"rows\.csv:4: the mapper failed"):
        job.run(write("rows.csv", 'a,b\n1,"x\ny"\noops,z\n'))
