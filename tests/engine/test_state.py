"""A reducer with state sees its whole part; one without is spread over the workers."""

import collections
import functools
import importlib.util
import itertools
import json
import math
import os
import re
import sys

import numpy as np
import pytest

import fastmr
from fastmr.engine.reach import ANY_ITEM, Reach
from fastmr.hadoop.streaming.aggregate import aggregate

NUMBERS = fastmr.Records([(number, None) for number in range(600)])
RANK, SEEN, TICKETS = 0, [], itertools.count(1)
FACTOR, PATTERN, Pair = 1, re.compile("a"), collections.namedtuple("Pair", "a b")


def with_global(key, values):
    global RANK
    RANK += 1
    yield key, RANK


def with_list(key, values):
    SEEN.append(key)
    yield key, len(SEEN)


def with_object(key, values):
    yield key, next(TICKETS)


def with_default(key, values, seen=[]):  # noqa: B006
    seen.append(key)
    yield key, len(seen)


def with_attribute(key, values):
    with_attribute.rank = getattr(with_attribute, "rank", 0) + 1
    yield key, with_attribute.rank


def through_a_helper(key, values):
    return with_global(key, values)


def with_nonlocal():
    rank = 0

    def reducer(key, values):
        nonlocal rank
        rank += 1
        yield key, rank

    return reducer


class Tally:
    rank = 0

    def __init__(self):
        Tally.rank += 1


def with_class_data(key, values):
    yield key, Tally().rank


@functools.cache
def the_list():
    return []


def with_cache(key, values):
    the_list().append(key)
    yield key, len(the_list())


def with_enclosed_module():
    module = sys.modules[__name__]
    return lambda key, values: module.with_global(key, values)


class Ranks(fastmr.Reducer):
    rank = 0

    def reduce(self, key, values, context):
        self.rank += 1
        yield key, self.rank


@pytest.mark.parametrize(
    "reducer",
    [
        with_global,
        with_list,
        with_object,
        with_default,
        with_attribute,
        through_a_helper,
        with_nonlocal(),
        with_class_data,
        with_cache,
        with_enclosed_module(),
        functools.partial(with_default, seen=[]),
        Ranks,
        Ranks(),
    ],
)
def test_ranks_start_anew_in_each_part_and_never_within_one(reducer):
    result = fastmr.Job(reducer=reducer, reducers=3).run(NUMBERS, workers=2)
    assert dict(result) == {number: number // 3 + 1 for number in range(600)}


def without_state(key, values):
    total = 0

    def add(number):
        nonlocal total
        total += number

    add(math.floor(Pair(FACTOR, PATTERN.match("a")).a))
    yield os.getpid(), total


def test_a_plain_function_is_spread_over_the_workers():
    assert not Reach(without_state).has_state
    assert len(dict(fastmr.Job(reducer=without_state).run(NUMBERS, workers=2))) == 2


def test_workers_see_module_data_as_the_driver_has_it(monkeypatch):
    for factor in (5, 7):
        monkeypatch.setattr(sys.modules[__name__], "FACTOR", factor)
        assert set(dict(fastmr.Job(reducer=without_state).run(NUMBERS)).values()) == {factor}


def test_a_module_loaded_from_a_path_travels_whole(write, monkeypatch):
    path = write("far/elsewhere.py", "def mapper(key, value):\n    yield 'n', 1")
    spec = importlib.util.spec_from_file_location("elsewhere", path)
    monkeypatch.setitem(sys.modules, "elsewhere", importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules["elsewhere"])
    assert dict(fastmr.Job(sys.modules["elsewhere"].mapper, fastmr.Sum()).run(NUMBERS)) == {
        "n": 600
    }


def test_streamings_aggregate_is_spread_over_the_workers():
    assert not Reach(aggregate).has_state


def test_only_code_that_could_unpickle_brings_the_whole_script():
    assert Reach(lambda file: np.load(file)).may_unpickle
    assert not Reach(lambda file: json.load(file)).may_unpickle


def test_a_store_to_a_slice_assigns_items():
    def fill(items, start):
        items[start:] = [1]

    assert ANY_ITEM in Reach(fill).assigned
    assert ANY_ITEM not in Reach(lambda items, start: items[start:]).assigned
