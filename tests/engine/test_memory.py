"""Jobs far larger than their budget. Each process may hold its share, and an interpreter."""

import hashlib

import numpy as np
import pytest

from fastmr.bench.columns import integers, join
from tests.support import INTERPRETER_BYTES, parts, peak_memory

BUDGET = 32 << 20
LINES = 3_400_000  # of 100 bytes: ten times the budget

pytestmark = pytest.mark.memory


def lines(numbers):
    return join(integers(numbers + 10**8), b"-" * 90 + b"\n")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "in.txt"
    with open(path, "wb") as file:
        file.writelines(map(lines, np.array_split(np.random.default_rng(0).permutation(LINES), 20)))
    yield path
    path.unlink()


def run_within_budget(*arguments, folder):
    peak = peak_memory(*arguments, "-o", folder / "out", "--memory", BUDGET, "--workers", 2)
    assert peak < BUDGET / 2 + INTERPRETER_BYTES
    [output] = parts(folder / "out").values()
    (folder / "out/part-r-00000").unlink()
    return output


def sorted_digest(ending):
    digest = hashlib.sha256()
    for numbers in np.array_split(np.arange(LINES), 20):
        digest.update(lines(numbers).replace(b"\n", ending))
    return digest.digest()


def test_word_count_of_distinct_words(large, tmp_path):
    output = run_within_budget("wordcount", large, folder=tmp_path)
    assert hashlib.sha256(output).digest() == sorted_digest(b"\t1\n")


def test_a_python_job(large, write, tmp_path):
    job = write("job.py", "import fastmr\njob = fastmr.Job(lambda at, line: (line, None))")
    output = run_within_budget("run", job, large, folder=tmp_path)
    assert hashlib.sha256(output).digest() == sorted_digest(b"\n")


ONE_KEY = """
import hashlib, fastmr
def digest(key, lines):
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.encode() + b"\\n")
    yield digest.hexdigest(), sum(1 for _ in lines)
job = fastmr.Job(lambda at, line: ("all", line), digest)
"""


def test_one_key_with_all_the_values(large, write, tmp_path):
    output = run_within_budget("run", write("job.py", ONE_KEY), large, folder=tmp_path)
    assert output.decode() == f"{hashlib.sha256(large.read_bytes()).hexdigest()}\t{LINES}\n"
