"""The examples, against Hadoop's output and against plain Python."""

import math
import runpy
import sys
from collections import Counter

import numpy as np
import pytest

import fastmr
from tests.support import CASES, ROOT, cli, json_lines, parts, run

EXAMPLES = ROOT / "examples"
DATA = EXAMPLES / "data"
# Hadoop's others count serialized bytes, or depend on how files are shared among map tasks.
EXACT_COUNTERS = (
    "MAP_INPUT_RECORDS",
    "MAP_OUTPUT_RECORDS",
    "COMBINE_INPUT_RECORDS",
    "REDUCE_INPUT_GROUPS",
    "REDUCE_OUTPUT_RECORDS",
)


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def cases(folder):
    found = json_lines(CASES / folder / "cases.jsonl")
    return pytest.mark.parametrize("case", found, ids=[case["name"] for case in found])


def run_case(job, folder, case, output, counters=EXACT_COUNTERS):
    """Our parts and Hadoop's."""
    result = job.replace(reducers=case["reducers"]).run(CASES / folder / case["input"], output)
    assert [result.counters[name] for name in counters] == [case["counters"][n] for n in counters]
    return parts(output), parts(CASES / folder / "expected" / case["name"])


@cases("wordcount-filtered")
def test_filtered_wordcount(case, tmp_path):
    names = example("filtered_wordcount")
    job = names["job"] if case["params"]["filter"] else fastmr.Job(names["tokens"], names["total"])
    counters = (*EXACT_COUNTERS, "COMBINE_OUTPUT_RECORDS", "REDUCE_INPUT_RECORDS")
    ours, hadoops = run_case(job, "wordcount-filtered", case, tmp_path / "out", counters)
    assert ours == hadoops


@cases("average")
def test_average(case, tmp_path):
    name = "average_lines" if case["name"].startswith("text") else "average_pairs"
    ours, hadoops = run_case(example(name)["job"], "average", case, tmp_path / "out")
    assert ours == hadoops


@cases("index-counts")
def test_index_counts(case, tmp_path):
    ours, hadoops = run_case(example("index_counts")["job"], "index-counts", case, tmp_path / "out")
    assert ours == hadoops


@cases("index-offsets")
def test_index_offsets(case, tmp_path):
    def entries(part):  # Hadoop's order within a line is arbitrary
        rows = [line.split(b"\t") for line in part.splitlines()]
        return [(word, sorted(places.split(b";"))) for word, places in rows]

    job = example("index_offsets")["job"]
    ours, hadoops = run_case(job, "index-offsets", case, tmp_path / "out")
    assert {name: entries(ours[name]) for name in ours} == {
        name: entries(hadoops[name]) for name in hadoops
    }


def test_sessions():
    job = example("sessions")["job"]
    assert list(job.run(DATA / "clicks.txt")) == [
        ("ada", {"start": 100, "end": 160, "pages": ["/", "/lamps"]}),
        ("ada", {"start": 5000, "end": 5200, "pages": ["/lamps", "/cart"]}),
        ("ben", {"start": 400, "end": 2100, "pages": ["/", "/kettles"]}),
    ]
    assert len(list(job.replace(conf={"gap": "100"}).run(DATA / "clicks.txt"))) == 5


def test_join():
    result = example("join")["purchases"](DATA / "customers.csv", DATA / "orders.csv")
    assert list(result) == [("Ada", "lamp, brass"), ("Ben", "kettle"), ("Ben", "teapot")]
    assert result.counters["orders without a customer"] == 1


def test_tfidf():
    documents = {str(path): path.read_text().split() for path in sorted(DATA.glob("prose/*"))}
    holders = Counter(word for words in documents.values() for word in set(words))
    expected = {
        (word, path): words.count(word) / len(words) * math.log(len(documents) / holders[word])
        for path, words in documents.items()
        for word in words
    }
    assert dict(example("tfidf")["tfidf"](list(documents))) == pytest.approx(expected)


def test_pagerank():
    links = [line.split() for line in (DATA / "links.txt").read_text().splitlines()]
    pages = sorted({page for link in links for page in link})
    moves = np.array([[[source, target] in links for source in pages] for target in pages], float)
    moves[:, moves.sum(axis=0) == 0] = 1
    system = np.eye(len(pages)) - 0.85 * moves / moves.sum(axis=0)
    ranks = np.linalg.solve(system, np.full(len(pages), 0.15 / len(pages)))
    found = example("pagerank")["pagerank"](DATA / "links.txt")
    assert found == pytest.approx(dict(zip(pages, ranks, strict=True)), abs=1e-5)


@pytest.mark.parametrize(
    "script, inputs, line",
    [
        ("join.py", ["customers.csv", "orders.csv"], b"Ben\tkettle"),
        (
            "tfidf.py",
            ["prose/harbour.txt", "prose/weather.txt"],
            b"rain\tprose/weather.txt\t0.1540",
        ),
        ("pagerank.py", ["links.txt"], b"blog\t0.2"),
    ],
)
def test_programs(script, inputs, line):
    assert line in run(sys.executable, EXAMPLES / script, *inputs, cwd=DATA).stdout


def test_word_lengths():
    words = [word for path in DATA.glob("prose/*") for word in path.read_text().split()]
    assert dict(example("word_lengths")["job"].run(DATA / "prose")) == Counter(map(len, words))


def test_mrjob_top_words():
    done = cli("mrjob", EXAMPLES / "mrjob_top_words.py", "--top", 2, DATA / "prose")
    assert done.stdout == b'"the"\t5\n"rain"\t2\n'


def test_streaming_words():
    script = f"'{sys.executable}' '{EXAMPLES}/streaming_words.py'"
    commands = ["-mapper", f"{script} map", "-reducer", f"{script} reduce"]
    done = cli("streaming", "-input", DATA / "prose", *commands)
    assert done.stdout == cli("wordcount", DATA / "prose").stdout
