import math
from collections import defaultdict
from fractions import Fraction
from itertools import permutations
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from fastmr.errors import JobError, RecordError
from tests.support import CASES, cli, json_lines, parts

MEANS = {"Bob": -3.5, "Mary Ann": 85.25}


@pytest.mark.parametrize("case", json_lines(CASES / "average/cases.jsonl"), ids=lambda c: c["name"])
def test_hadoop_cases(case, tmp_path):
    result = fastmr.average(CASES / "average" / case["input"], tmp_path / "out", integer=True)
    assert parts(tmp_path / "out") == parts(CASES / "average/expected" / case["name"])
    for name in "MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_OUTPUT_RECORDS":
        assert result.counters[name] == case["counters"][name]


@pytest.mark.parametrize(
    "text",
    [
        "Mary Ann 90\nBob -3\nMary Ann 80.5\nBob -4",
        "name score\n  Mary Ann   90 \n\nBob\t-3\nMary Ann 80,5\nBob -4\n",
        "Exam results\nName Score\nMary Ann 90\nBob -3\nMary Ann 80.5\nBob -4\n",
        "\ufeffname,score\r\nMary Ann,90\r\nBob,-3\r\n,\r\nMary Ann,80.5\r\nBob,-4\r\n",
        "Class of 2024\nname score\nMary Ann 90\nBob -3\nMary Ann 80.5\nBob -4\n",
        "# saved in 2024\nMary Ann 90\nBob -3\nMary Ann 80.5\nBob -4\n",
        "Mary Ann, 90\nBob, -3\nMary Ann, 80.5\nBob, -4\n",
        "Results;\n;\nwho;points\nMary Ann;90\nBob;-3\nMary Ann;80,5\nBob;-4\n",
        "Mary Ann\t90,0\nBob\t-3,0\nMary Ann\t80,5\nBob\t-4,0\n",
        '"Mary Ann","90"\n"Bob","-3"\n"Mary Ann","80,5"\n"Bob","-4"\n',
        "name,score,,\nMary Ann,90,,\nBob,-3,,\nMary Ann,80.5,,\nBob,-4,,\n",
    ],
)
def test_scores_as_people_save_them(write, text):
    path = write("scores", text)
    assert dict(fastmr.average(path)) == dict(fastmr.average(path, split_size=9)) == MEANS


@pytest.mark.parametrize(
    "columns", [{"key": "who", "value": "score"}, {"key": 2, "value": "4"}, {"key": "WHO"}]
)
def test_columns_of_a_wider_table(write, columns):
    rows = '1,Mary Ann,,90\n2,Bob,"a, b",-3\n3,"Mary Ann",x,80.5\n4,Bob,,-4\n'
    assert dict(fastmr.average(write("wide", "id,who,note,score\n" + rows), **columns)) == MEANS


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_a_long_wider_table_with_odd_rows(write, order, end):
    random, lines, groups = Random(5), [], defaultdict(list)
    for at in range(6000):
        name, score = f"n{at % 9}", random.choice([at, -at / 8, random.random(), 1e-9])
        fields = [name, str(score), random.choice(["", "7", "some words"])]
        if at % 97 == 50:
            fields[random.randrange(2)] += " "
        if at == 5000:
            fields[2] = '"a,b"'
        is_bad = at % 501 == 500
        groups[name] += [] if is_bad else [score]
        lines.append(",".join([fields[place] for place in order] + ["x"] * is_bad) + end)
    columns = {"key": order.index(0) + 1, "value": order.index(1) + 1}
    result = fastmr.average(write("wide", "".join(lines)), max_bad_records=11, **columns)
    assert dict(result) == {name: math.fsum(each) / len(each) for name, each in groups.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Mary Ann absent\nBob Lee absent\nCy 90\n", ":1: field 2: expected a number"),
        ("name,score\nBob,80\nAnn,90,5\n", ":3: expected 2 fields, found 3"),
        ("Ann,90,5\nBob,80\n", ":1: expected 2 fields, found 3"),
        ("Bob,80\n" * 20 + "Ann,1,234.50\n", ":21: expected 2 fields, found 3"),
        ("name,first,second\nAnn,90,1\nBob,80,\nCy,70,\n", ":3: field 2: the value is missing"),
        ("Ann,#DIV/0!\nBob,80\n", ":1: field 2: expected a number"),
        ("Ann \N{EN DASH}90\nBob 80\n", ":1: field 2: expected a number"),
    ],
)
def test_what_could_be_misread_is_refused(write, text, message):
    with pytest.raises(RecordError, match=message):
        fastmr.average(write("scores", text))


def test_quoted_fields_of_a_wider_table(write):
    rows = '"x","Ann","1",""\n"","Bo ""B""",2,"a""b"\n"x,y", "Ann" ,3,5" disk\n' * 20
    short = ['"x,Cy",4,z', '"x"",Cy",4,z', 'x,Cy,4,"z']
    path = write("wide", "a,who,score,note\n" + rows + "\n".join(short))
    result = fastmr.average(path, key="who", value="score", max_bad_records=3)
    assert (dict(result), len(result.bad_records)) == ({"Ann": 2, 'Bo "B"': 2}, 3)


def test_a_wider_table_points_to_the_options(write):
    with pytest.raises(RecordError, match="--key and --value"):
        fastmr.average(write("a", "name,score,note\nAnn,90,good\n"))
    result = fastmr.average(write("b", "first,last,score\nMary,Ann,90\n"))
    assert dict(result) == {"Mary,Ann": 90}
    assert "--key" in result.notes[-1]


def test_rows_of_several_numbers_are_noted(write):
    assert "--value" in fastmr.average(write("a", "Ann 90 80\nBob 70 60\n")).notes[0]
    assert not fastmr.average(write("b", "# 3\nRoom 101 80\n#tag 60\n")).notes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("split_size", [9, 1000])
def test_a_last_row_of_totals_is_read_and_noted(write, encoding, split_size):
    def average(text):
        path = write("scores", text.encode(encoding))
        return fastmr.average(path, encoding=encoding, split_size=split_size)

    result = average("Zoë;90\r\nBob;80\r\nTOTAL;170\r\n;\r\n")
    assert dict(result) == {"Zoë": 90, "Bob": 80, "TOTAL": 170}
    [note] = result.notes
    assert "scores: the last row looks like a total" in note
    assert not average("Total 90\nZoë 80\nTotal Recall 70\n").notes


def test_an_ambiguous_file_names_the_option(write):
    path = write("scores", "Ann 90,5\nBob 80,0\n")
    with pytest.raises(JobError, match="--separator space"):
        fastmr.average(path)
    assert dict(fastmr.average(path, separator="space")) == {"Ann": 90.5, "Bob": 80}
    assert dict(fastmr.average(path, separator=",")) == {"Ann 90": 5, "Bob 80": 0}


def test_a_later_line_or_the_header_settles_the_doubt(write):
    assert dict(fastmr.average(write("a", "Ann 90,5\n" * 100 + "Bob 7\n")))["Ann"] == 90.5
    assert dict(fastmr.average(write("b", "room,size\nRoom 1,20\n"))) == {"Room 1": 20}


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("Ann 90\nBob absent\n", 2, "expected a number, found 'absent'"),
        ("name score\nAnn absent\nBob 90\n", 2, "expected a number"),
        ("Ann 9O\nBob 90\n", 1, "expected a number"),
        ("Ann NaN\nBob 90\n", 1, "expected a number"),
        ("Ann,\nBob,90\n", 1, "the value is missing"),
        ("Ann 90\nBob\n", 2, "found one field"),
        ("Ann,90\n,80\n", 2, "the name is missing"),
    ],
)
def test_a_bad_line_is_named_or_skipped(write, text, line, reason):
    path = write("scores", text)
    with pytest.raises(RecordError, match=reason) as caught:
        fastmr.average(path)
    assert caught.value.line == line
    result = fastmr.average(path, max_bad_records=1)
    assert [mean for _, mean in result] == [90]
    assert result.counters["MAP_INPUT_RECORDS"] == 2


@pytest.mark.parametrize("gap", [0, 62, 63, 64, 200, 20_000, 40_000])
def test_a_third_field_is_found_wherever_it_falls(write, gap):
    random, lines = Random(gap), ["Ann,90"] * 5000
    for _ in range(20):
        lines += ["Ann,90"] * random.randrange(3000) + [f"Ann,{'1' * gap},234"]
    result = fastmr.average(write("scores", "\n".join(lines)), max_bad_records=20)
    assert (dict(result), result.counters["BAD_RECORDS"]) == ({"Ann": 90}, 20)


NAMES = st.sampled_from(["a", "Mary Ann", "Room 101", "Zoë", "Doe, J", 'say "hi"', "x" * 40])
SCORES = st.integers(-200, 200) | st.integers(-(10**25), 10**25) | st.floats(-1e30, 1e30)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(NAMES, SCORES), min_size=1), st.sampled_from(" \t,;"), st.integers(40, 999)
)
def test_stats_are_exact(tmp_path_factory, rows, separator, split_size):
    path, groups = tmp_path_factory.mktemp("in") / "scores", defaultdict(list)
    with open(path, "w", encoding="utf-8") as file:
        for name, score in rows:
            groups[name].append(score)
            needs_quotes = '"' in name or "," == separator in name
            shown = '"' + name.replace('"', '""') + '"' if needs_quotes else name
            print(shown, score, sep=separator, file=file)

    def stats(scores):
        total = sum(map(Fraction, scores))
        total = float(total) if float in map(type, scores) else int(total)
        return len(scores), min(scores), total / len(scores), max(scores)

    result = fastmr.average(path, stats=True, split_size=split_size)
    assert list(result) == [(name, stats(groups[name])) for name in sorted(groups)]


def test_integer_means_truncate_toward_zero(write):
    path = write("scores", f"a -7\na 0\nb -1.5\nb -6\nc {10**30 + 1}\nc {10**30 + 2}\n")
    assert dict(fastmr.average(path, integer=True)) == {"a": -3, "b": -3, "c": 10**30 + 1}


def test_many_names_within_a_small_budget(write):
    path = write("scores", "".join(f"n{at % 150_000} {at}.5\n" for at in range(300_000)))
    result = fastmr.average(path, memory="4M", workers=2)
    assert all(math.isclose(mean, int(name[1:]) + 75_000.5) for name, mean in result)
    assert result.counters["REDUCE_OUTPUT_RECORDS"] == 150_000


def test_pairs_from_another_job():
    assert dict(fastmr.average(fastmr.Records([("a", 1), ("a", 2)]))) == {"a": 1.5}


def test_command_line():
    finished = cli("average", "-", "--stats", stdin=b"name;score\nAnn;90\nAnn;80,5\n")
    assert finished.stdout == b"Ann\t2\t80.5\t85.25\t90\n"
    assert b"skipped the header 'name;score'" in finished.stderr
