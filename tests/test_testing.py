import os
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pytest

import fastmr
import fastmr.testing
from fastmr.testing import check_combiner


def words(offset, line):
    return [(word, 1) for word in line.split()]


def total(key, values):
    yield key, reduce(add, values)  # sum() makes up for rounding


def mean(key, values):
    values = list(values)
    yield key, sum(values) / len(values)


def test_lines_go_through_the_input_format():
    assert fastmr.testing.run(fastmr.Job(), ["é\n", "", "b"]) == [(0, "é"), (3, ""), (4, "b")]
    job = fastmr.Job(input_format=fastmr.KeyValueTextInputFormat(","))
    assert fastmr.testing.run(job, iter(["b,1", "a,2"])) == [("a", "2"), ("b", "1")]
    assert fastmr.testing.run(job, []) == []


def test_pairs_and_dicts_go_to_the_mapper_as_they_are():
    job = fastmr.Job(reducer=total)
    assert fastmr.testing.run(job, [(2, 1), (1, 5), (2, 3)]) == [(1, 5), (2, 4)]
    assert fastmr.testing.run(job, {"a": 1}) == [("a", 1)]


def test_the_job_runs_in_this_process_and_shows_counters_and_named_outputs():
    seen = []

    def mapper(offset, line, context):
        seen.append(os.getpid())
        context.count(context.conf["counter"])
        context.write_to("copies", line, None)

    outcome = fastmr.testing.run(fastmr.Job(mapper), ["a", "b"], conf={"counter": "lines"})
    assert (outcome, seen) == ([], [os.getpid()] * 2)
    assert outcome.counters["lines"] == 2
    assert outcome.named("copies") == [("a", None), ("b", None)]


@pytest.mark.parametrize("sample", ["one line", ["a line", ("a", "pair")], [1]])
def test_other_samples_are_refused(sample):
    with pytest.raises(fastmr.UsageError):
        fastmr.testing.run(fastmr.Job(), sample)


@dataclass
class Box:
    content: float


@pytest.mark.parametrize("wrap", [float, Box, lambda x: {"x": [x]}, lambda x: np.array([x, 1])])
def test_a_sound_combiner_passes_though_it_rounds_differently(wrap):
    job = fastmr.Job(combiner=total, reducer=lambda key, values: (key, wrap(reduce(add, values))))
    sample = [("k", 1 / number) for number in range(1, 50)]
    check_combiner(job, sample)
    with pytest.raises(AssertionError):
        check_combiner(job, sample, tolerance=0)


def test_a_mean_of_means_is_caught_though_one_task_gets_it_right():
    job, sample = fastmr.Job(combiner=mean, reducer=mean), [("k", 1), ("k", 2), ("k", 9)]
    assert fastmr.testing.run(job, sample) == [("k", 4)]
    with pytest.raises(AssertionError, match=r"\('k', 5.25\) with it, \('k', 4.0\) without"):
        check_combiner(job, sample)


def test_every_step_is_checked():
    counts = fastmr.Job(words, total, combiner=total)
    check_combiner(counts, ["a b a", "b a"])
    dropping = fastmr.Job(combiner=lambda key, values: None)
    with pytest.raises(AssertionError, match="no more records with it"):
        check_combiner(counts.then(dropping), ["a b a", "b a"])
