"""Min, Max and TopK on values that Python cannot always compare."""

import collections
import math
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from tests.ext.test_aggregators import fold

SPLIT_SIZES = (None, 100, 200, 300)
Pair = collections.namedtuple("Pair", "a b")
ODD = [None, "a", "b", b"a", 1, 2.5, Decimal(2), math.nan, 1j, (1,), ("a",), Pair(None, 1), [1]]
ODD += [{"a": 1}, {"a": 2}, {1}, {2}, {1, 2}, np.zeros(2), np.ones(2), range(2), date(2020, 1, 2)]
ODD += [datetime(2020, 1, 1), datetime(2021, 1, 1), datetime(2020, 6, 1, tzinfo=UTC)]
rows = st.tuples(st.integers(0, 1), st.sampled_from(ODD), st.sampled_from(ODD))


@settings(max_examples=25)
@given(st.lists(rows, min_size=2, max_size=12))
def test_ties_end_alike_at_any_split_size(values):
    for aggregator in (fastmr.Min(), fastmr.Max(), fastmr.TopK(3)):
        assert len({repr(fold(aggregator, values, size)) for size in SPLIT_SIZES}) == 1


@pytest.mark.parametrize("split_size", SPLIT_SIZES)
def test_later_items_order_as_keys_do_or_leave_the_first_ahead(split_size):
    rows = [(2, {"n": 0}), (1, {"n": 1}), (1, {"n": 2}), (2, {"n": 3})]
    assert fold(fastmr.TopK(3), rows, split_size) == [rows[0], rows[3], rows[1]]
    rows = [(1, None), (1, 5), (1, "a"), (1, (0,)), (1, b"a"), (1, 4.5)]
    as_keys = [key for key, _ in fastmr.Job().run(fastmr.Records(dict.fromkeys(rows)))]
    assert fold(fastmr.TopK(9), rows, split_size) == as_keys[::-1]


@pytest.mark.parametrize("split_size", SPLIT_SIZES)
@pytest.mark.parametrize(
    "values", [[math.nan, 1, "a"], [math.nan, "a"], [(3, 0), (1, 0), (None, 0)], [{1}, {2}, {2, 3}]]
)
def test_values_without_an_order_always_fail(values, split_size):
    with pytest.raises(fastmr.JobError, match=r"Max\(\) failed on key 'k'"):
        fold(fastmr.Max(), values, split_size)
