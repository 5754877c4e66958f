import gzip
import json

import pytest
from hypothesis import given, strategies as st

import fastmr
from fastmr import JsonLinesInputFormat, JsonLinesOutputFormat
from fastmr.errors import RecordError
from fastmr.formats import jsonl
from fastmr.formats.base import Split
from tests.support import parts

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(params=["msgspec", "json"])
def library(request, monkeypatch):
    if request.param == "json":
        monkeypatch.setattr(jsonl, "_fast_parser", lambda columns: None)


def read(path, size=1 << 30, **options):
    lines = JsonLinesInputFormat(**options)
    splits = lines.splits(Split(str(path), path.stat().st_size), size)
    return [record for split in splits for record in lines.read(split)]


@given(values=st.lists(VALUES, max_size=5), size=st.integers(5, 99), is_ascii=st.booleans())
def test_values_are_what_json_gives(library, tmp_path_factory, values, size, is_ascii):
    path = tmp_path_factory.mktemp("in") / "values.jsonl"
    path.write_bytes("\n".join(json.dumps(each, ensure_ascii=is_ascii) for each in values).encode())
    assert repr([value for _, value in read(path, size)]) == repr(values)


def test_columns_offsets_and_blank_lines(library, write):
    path = write("a.jsonl", '\ufeff{"b": "\\ud800", "c": 1}\r\n\r\n  \r\n{"c": [], "a": 1}\r\n')
    records = read(path, columns=["a", "b"])
    assert repr(records) == repr([(0, {"a": None, "b": "\ud800"}), (34, {"a": 1, "b": None})])


@pytest.mark.parametrize("name", ["a b", "é", "", 'say "x"\n', "__class__"])
def test_any_name_can_be_a_column(write, name):
    lines = [json.dumps({name: 1, "b": 2}, ensure_ascii=is_ascii) for is_ascii in (False, True)]
    rows = read(write("a.jsonl", "\n".join(lines)), columns=[name])
    assert [row for _, row in rows] == [{name: 1}] * 2


@pytest.mark.parametrize("line", ['{"a": 1', '{"a": 1} {"a": 2}', "[1]", '{"b": tru}', "[" * 10**5])
def test_a_bad_line_is_named(library, write, line):
    with pytest.raises(RecordError, match=r"a\.jsonl:3: "):
        read(write("a.jsonl", f'{{"a": 1}}\n\n{line}\n'), columns=["a"])


def test_a_job_from_gzip_to_gzip(write, tmp_path):
    def mapper(_, row):
        yield (row["user"], 1), row["n"]
        yield None, {"seen": row["user"]}

    text = f'{{"user": "é", "n": {10**30}}}\nnot json\n{{"user": 2}}\n'
    job = fastmr.Job(
        mapper,
        reducers=0,
        input_format=JsonLinesInputFormat(),
        output_format=JsonLinesOutputFormat("gzip"),
    )
    source = write("a.jsonl.gz", gzip.compress(text.encode()))
    result = job.run(source, tmp_path / "out", max_bad_records=2)
    assert [error.line for error in result.bad_records] == [2, 3]
    written = gzip.decompress(parts(tmp_path / "out")["part-m-00000.jsonl.gz"]).decode()
    assert written == f'{{"key": ["é", 1], "value": {10**30}}}\n{{"seen": "é"}}\n'
    assert list(result) == [(("é", 1), 10**30), (None, {"seen": "é"})]
