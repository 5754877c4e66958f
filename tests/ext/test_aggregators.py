import math
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

import fastmr


def fold(aggregator, values, split_size=None):
    records = fastmr.Records([("k", value) for value in values])
    [(_, result)] = fastmr.Job(reducer=aggregator).run(records, split_size=split_size)
    return result


split_sizes = st.sampled_from([None, 100, 300])
floats = st.floats(-1e300, 1e300)


@given(st.lists(floats, min_size=1), split_sizes)
def test_float_sums_are_fsum(values, split_size):
    assert fold(fastmr.Sum(), values, split_size) == math.fsum(values)
    assert fold(fastmr.Mean(), values, split_size) == math.fsum(values) / len(values)


@given(st.lists(st.integers() | st.just(2**63 - 1) | st.booleans(), min_size=1), split_sizes)
def test_integer_sums_never_wrap(values, split_size):
    assert repr(fold(fastmr.Sum(), values, split_size)) == repr(sum(values))
    assert fold(fastmr.Mean(), values, split_size) == sum(values) / len(values)


@given(st.lists(floats | st.integers(), min_size=1), split_sizes)
def test_mixed_sums_are_rounded_once(values, split_size):
    values = [0.5, *values]
    assert fold(fastmr.Sum(), values, split_size) == float(sum(map(Fraction, values)))


@pytest.mark.parametrize("split_size", [None, 100, 200])
@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([1e308, 1e308, -1e308], 1e308),
        ([1, math.inf, 2.0], math.inf),
        ([math.inf, 1.0, -math.inf], math.nan),
        ([1, math.nan], math.nan),
        ([Decimal("0.10"), 1, Decimal("0.20")], Decimal("1.30")),
        ([Decimal("1e28"), Decimal(1), Decimal("-1e28"), 1], Decimal(2)),
        ([Fraction(1, 3)] * 3, Fraction(1)),
    ],
)
def test_sums_at_the_edges(values, total, split_size):
    assert repr(fold(fastmr.Sum(), values, split_size)) == repr(total)


@pytest.mark.parametrize("split_size", [None, 100])
def test_floats_have_a_mean_even_if_their_sum_overflows(split_size):
    values = [1.7e308, 1.1e308, 5, 1.3e308]
    assert fold(fastmr.Mean(), values, split_size) == float(sum(map(Fraction, values)) / 4)


@pytest.mark.parametrize("values", [[1, "2"], [None], [[1]], [1e308, 1e308], [Decimal(1), 0.5]])
def test_what_cannot_be_summed_names_the_key(values):
    with pytest.raises(fastmr.JobError, match=r"Sum\(\) failed on key 'k'"):
        fold(fastmr.Sum(), values)


comparable = st.sampled_from(
    [
        st.integers(-3, 3) | st.sampled_from([-3.0, 0.5, 3.0, True, 2**70]),
        st.text(max_size=2),
        st.tuples(st.integers(0, 2), st.text(max_size=1)),
    ]
).flatmap(lambda kind: st.lists(kind, min_size=1, max_size=30))


@given(comparable, st.integers(1, 4), split_sizes)
def test_extremes_are_pythons(values, n, split_size):
    assert repr(fold(fastmr.Min(), values, split_size)) == repr(min(values))
    assert repr(fold(fastmr.Max(), values, split_size)) == repr(max(values))
    assert repr(fold(fastmr.TopK(n), values, split_size)) == repr(sorted(values, reverse=True)[:n])
    assert fold(fastmr.Count(), values, split_size) == len(values)


@pytest.mark.parametrize("values", [[math.nan, 1.0, 2], [1.0, math.nan, 2], [2, 1.0, math.nan]])
def test_nan_is_the_largest_wherever_it_stands(values):
    assert fold(fastmr.Min(), values) == 1
    assert math.isnan(fold(fastmr.Max(), values))


@pytest.mark.parametrize("combiner", [fastmr.Mean(), fastmr.Count()])
def test_means_of_means_are_refused(combiner):
    with pytest.raises(fastmr.UsageError, match="cannot be a combiner"):
        fastmr.Job(reducer=combiner, combiner=combiner)
    with pytest.raises(fastmr.UsageError, match="would depend on the splits"):
        fastmr.Job(reducer=combiner, combiner=fastmr.Sum())


@pytest.mark.parametrize(
    ("combiner", "reducer"),
    [(fastmr.TopK(n=2), fastmr.TopK(n=3)), (fastmr.Max, fastmr.TopK(2)), (fastmr.Sum, fastmr.Max)],
)
def test_a_combiner_may_not_lose_what_the_reducer_needs(combiner, reducer):
    with pytest.raises(fastmr.UsageError, match=r"\w+\(\S*\) would depend on the splits"):
        fastmr.Job(reducer=reducer, combiner=combiner)
    assert repr(fastmr.TopK(n=2)) == "TopK(n=2)"
