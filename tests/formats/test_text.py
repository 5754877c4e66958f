import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from tests.support import VECTORS, json_lines


def read(input_format, path, split_size):
    file = fastmr.Split(str(path), path.stat().st_size)
    splits = input_format.splits(file, split_size)
    return [record for split in splits for record in input_format.read(split)]


@pytest.mark.parametrize("case", json_lines(VECTORS / "lines.jsonl"), ids=lambda case: case["name"])
def test_hadoops_lines_at_every_split_size(case, write):
    data = bytes.fromhex(case["input_hex"])
    delimiter = case["delimiter_hex"] and bytes.fromhex(case["delimiter_hex"])
    lines = fastmr.TextInputFormat(errors="surrogateescape", delimiter=delimiter)
    path = write("in", data)
    for split_size in range(1, len(data) + 2):
        records = fastmr.Job(input_format=lines, reducers=0).run(path, split_size=split_size)
        found = [[at, line.encode(errors="surrogateescape").hex()] for at, line in records]
        assert found == case["records"]


@pytest.mark.parametrize("case", json_lines(VECTORS / "keyvalue-lines.jsonl"))
def test_hadoops_keys_and_values(case, write):
    # Hadoop looks only at one byte of a separator; all of it counts here.
    mended = {"::": [["a", "b"], ["a:b", ""]], "é": [["a", "b"]]}
    pairs = fastmr.KeyValueTextInputFormat(case["separator"] or "\t")
    for split_size in (1, 5, 1000):
        records = read(pairs, write("in", case["input"]), split_size)
        assert list(map(list, records)) == mended.get(case["separator"], case["records"])


pieces = st.sampled_from(["\n", "\r", "\r\n", "a", "é", "<", "<>", "x" * 63, "y" * 9000])


@settings(max_examples=200)
@given(
    st.lists(pieces, max_size=40).map("".join),
    st.sampled_from([1, 1, 1, 20]),
    st.sampled_from([None, "\n", "<>", "<<", "\r\n", "é"]),
    st.integers(1, 9),
)
def test_line_kernels_agree_with_re(text, copies, delimiter, splits):
    data = (text * copies).encode()
    expected, start = [], 0
    for end in re.finditer(delimiter.encode() if delimiter else b"\r\n|\r|\n", data):
        expected.append((start, data[start : end.start()].decode()))
        start = end.end()
    expected += [(start, data[start:].decode())] if data[start:] else []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in")
        path.write_bytes(data)
        lines = fastmr.TextInputFormat(delimiter=delimiter)
        assert read(lines, path, len(data) // splits + 1) == expected


@pytest.mark.parametrize("before", range(-3, 2))
def test_a_crlf_across_two_reads_is_one_line_end(before, write):
    first = "a" * ((128 << 10) + before)
    path = write("in", f"{first}\r\nb\r")
    assert read(fastmr.TextInputFormat(), path, 1 << 30) == [(0, first), (len(first) + 2, "b")]
    assert fastmr.wordcount(path).counters["MAP_INPUT_RECORDS"] == 2


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "UTF-16", "utf-16-be", "utf-32", "shift_jis", "iso2022_jp", "gbk"]
)
def test_other_encodings(encoding, write):
    path = write("in", "日本 a\r\nポ|表\n\n末".encode(encoding))
    for delimiter, lines in (
        (None, ["日本 a", "ポ|表", "", "末"]),
        ("|", ["日本 a\r\nポ", "表\n\n末"]),
    ):
        records = read(fastmr.TextInputFormat(encoding, delimiter=delimiter), path, 3)
        assert [line for _, line in records] == lines
    counts = fastmr.wordcount(path, encoding=encoding, split_size=3)
    assert dict(counts) == {"a": 1, "ポ|表": 1, "日本": 1, "末": 1}
    assert counts.counters["MAP_INPUT_RECORDS"] == 4


@pytest.mark.parametrize(
    ("encoding", "data"),
    [
        ("utf-8", b"a\r\n\rb\xff\nc"),
        ("cp1252", b"\xe9\n\nb\x81\n"),
        ("utf-16-le", "a\n\nb".encode("utf-16-le") + b"\x00\xd8c\x00"),
    ],
)
@pytest.mark.parametrize("split_size", [2, 100])
def test_bad_bytes_name_the_line_and_both_options(encoding, data, split_size, write):
    path = write("in.txt", data)
    message = rf"in\.txt:3: byte 2 is not valid {encoding}.*--encoding.*--errors"
    with pytest.raises(fastmr.RecordError, match=message):
        fastmr.Job(input_format=fastmr.TextInputFormat(encoding)).run(path, split_size=split_size)
    with pytest.raises(fastmr.RecordError, match=message):
        fastmr.wordcount(path, encoding=encoding, split_size=split_size)
    replaced = fastmr.wordcount(path, encoding=encoding, errors="replace")
    assert sorted(dict(replaced)) == sorted(data.decode(encoding, "replace").split())


@pytest.mark.parametrize("options", [{"encoding": "hex"}, {"errors": "nope"}, {"delimiter": ""}])
def test_wrong_options_are_refused_at_once(options):
    with pytest.raises(fastmr.UsageError):
        fastmr.TextInputFormat(**options)
