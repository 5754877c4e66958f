import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from tests.support import CASES, json_lines, parts


def count(data, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(data)
        result = fastmr.wordcount(folder, **options)
        return list(result), result.counters


letters = [*"aZ[@ \t\n\r\v\f\0\x1c\xa0ÉİΣ猫😀", "\r\n", "long" * 9, "W" * 9000]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(letters), max_size=60).map("".join),
    st.sampled_from([1, 50]),
    st.booleans(),
    st.integers(0, 3),
    st.sampled_from([None, r"\w+", "a|aZ"]),
    st.integers(1, 5),
)
def test_word_kernels_agree_with_python(text, copies, lower, min_length, match, splits):
    data = (text * copies).encode()
    words = [word.decode().lower() if lower else word.decode() for word in data.split()]
    words = [w for w in words if len(w) >= min_length and (not match or re.fullmatch(match, w))]
    options = {"lower": lower, "min_length": min_length, "match": match}
    counts, counters = count(data, split_size=len(data) // splits + 1, **options)
    assert counts == sorted(Counter(words).items())
    assert counters["MAP_INPUT_RECORDS"] == len(data.splitlines())
    assert counters["MAP_OUTPUT_RECORDS"] == len(words)


tricky_bytes = st.sampled_from(list(b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe1\xed\xf0\xf4\xf5"))


@settings(max_examples=400)
@given(
    st.integers(0, 130),
    st.lists(tricky_bytes, max_size=4).map(bytes) | st.text(max_size=2).map(str.encode),
    st.sampled_from([0, 1, 70]),
)
def test_utf8_kernels_agree_with_python(before, middle, after):
    data = b"x" + b"a" * before + middle + b"b" * after
    words = [word.decode(errors="replace") for word in data.split()]
    assert count(data, errors="replace")[0] == sorted(Counter(words).items())


@pytest.mark.parametrize("word", ["ab", "é"])
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_one_endless_line(word, encoding):
    counts, counters = count(f"{word} ".encode(encoding) * 400_000, encoding=encoding)
    assert counts == [(word, 400_000)]
    assert counters["MAP_INPUT_RECORDS"] == 1


def test_bad_lines_can_be_skipped_whole():
    data = b"a\n" + b"b " * 200_000 + b"\xff\n\xfe\na"
    counts, counters = count(data, max_bad_records=2)
    assert counts == [("a", 2)]
    assert (counters["MAP_INPUT_RECORDS"], counters["BAD_RECORDS"]) == (4, 2)


def test_records_in_memory():
    assert dict(fastmr.wordcount(fastmr.Records({1: "a b", 2: "b"}))) == {"a": 1, "b": 2}
    with pytest.raises(fastmr.RecordError, match="<records>:2: expected text"):
        fastmr.wordcount(fastmr.Records({1: "a", 2: 5}))


def spaced_words(offset, line):
    return [(word.lower(), 1) for word in line.split(" ") if word]


def only_names(word, ones):
    if re.fullmatch(r"\w\w+", word, re.ASCII):
        yield from ((word, one) for one in ones)


@pytest.mark.parametrize("case", json_lines(CASES / "wordcount-filtered/cases.jsonl"))
@pytest.mark.parametrize("reducer", [lambda word, ones: (word, sum(ones)), fastmr.Sum()])
def test_hadoops_filtered_word_count(case, reducer, tmp_path):
    partitioners = {"parity": lambda word, one, reducers: (len(word) + one) % 2, "hash": None}
    result = fastmr.Job(
        spaced_words,
        reducer,
        combiner=only_names if case["params"]["filter"] else None,
        partitioner=partitioners[case["params"]["partitioner"]],
        reducers=case["reducers"],
    ).run(CASES / "wordcount-filtered/input", tmp_path / "out")
    assert parts(tmp_path / "out") == parts(CASES / "wordcount-filtered/expected" / case["name"])
    exact = case["counters"].keys() - {"MAP_OUTPUT_BYTES"}
    if isinstance(reducer, fastmr.Sum):  # it combines by itself
        exact -= {"COMBINE_INPUT_RECORDS", "COMBINE_OUTPUT_RECORDS", "REDUCE_INPUT_RECORDS"}
    assert {name: result.counters[name] for name in exact} == {
        n: case["counters"][n] for n in exact
    }
