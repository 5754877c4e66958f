import enum
import math
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st

import fastmr
from fastmr._ext.serial.keys import dump_key, load_key
from tests.support import VECTORS, json_lines

edges = st.builds(
    lambda sign, power, step: sign * 2**power + step,
    st.sampled_from([1, -1]),
    st.sampled_from([0, 7, 8, 16, 53, 56, 62, 63, 64, 71, 72, 1023]),
    st.integers(-2, 2),
)
numbers = st.one_of(
    st.booleans(), st.integers(), edges, edges.map(float), st.floats(allow_nan=False)
)
texts = st.text(st.sampled_from("\0\1\2aé\ud800\uffff😀") | st.characters(), max_size=5)
blobs = st.lists(st.sampled_from([0, 1, 2, 97, 255]), max_size=4).map(bytes)
keys = st.recursive(
    st.none() | numbers | texts | blobs, lambda inner: st.lists(inner, max_size=3).map(tuple)
)
alike = st.sampled_from(
    [
        numbers,
        texts,
        blobs,
        st.lists(numbers, max_size=3).map(tuple),
        st.tuples(texts, numbers, blobs),
        st.tuples(st.lists(st.sampled_from([1, 1.0, 1.5, -1.5]), max_size=2).map(tuple), texts),
    ]
).flatmap(lambda kind: st.lists(kind, min_size=2, max_size=8))


def compared(key):
    return dump_key(key)[0]


@settings(max_examples=1000)
@given(alike)
@example([0, -0.0, 0.0, False, -1e-320, 1e-320])
def test_keys_order_and_group_as_python_compares_them(values):
    for left in values:
        for right in values:
            assert (compared(left) < compared(right)) == (left < right)
            assert (compared(left) == compared(right)) == (left == right)


@settings(max_examples=500)
@given(keys, keys)
def test_keys_come_back_as_written_and_stay_apart(key, other):
    assert repr(load_key(*dump_key(key))) == repr(key)
    assert (compared(key) == compared(other)) == (key == other)


@given(keys)
def test_all_nans_are_one_key_and_last(key):
    assert compared(key) < compared(math.nan) == compared(-math.nan)


Point = namedtuple("Point", "x y")
Colour = enum.IntEnum("Colour", "RED GREEN")
Suit = enum.StrEnum("Suit", "HEARTS")


@pytest.mark.parametrize(
    ("key", "plain", "back"),
    [
        (np.int8(3), 3, 3),
        (np.float32(0.5), 0.5, 0.5),
        (np.bool_(True), 1, True),
        (np.str_("é"), "é", "é"),
        ((np.uint64(2**63), np.bytes_(b"a")), (2**63, b"a"), (2**63, b"a")),
        (Point(1, "a"), (1, "a"), Point(1, "a")),
        (Colour.GREEN, 2, Colour.GREEN),
        (Suit.HEARTS, "hearts", Suit.HEARTS),
    ],
)
def test_scalars_and_subclasses_count_as_their_kind(key, plain, back):
    assert compared(key) == compared(plain)
    assert repr(load_key(*dump_key(key))) == repr(back)


class Caseless(str):
    def __eq__(self, other):
        return self.lower() == other.lower()


@pytest.mark.parametrize("key", [[1], {1}, 1j, np.datetime64(1, "ns"), Caseless("a"), object()])
def test_other_kinds_are_refused_by_name(key):
    for wrapped in (key, (1, key)):
        with pytest.raises(TypeError, match=type(key).__name__):
            dump_key(wrapped)


def test_deep_nesting_is_refused():
    key = ()
    for _ in range(10_000):
        key = (key,)
    with pytest.raises(ValueError, match="at most 100"):
        dump_key(key)


def test_hash_partition_is_hadoops():
    read = {"Text": str, "LongWritable": int, "BytesWritable": bytes.fromhex}
    cases = json_lines(VECTORS / "writables.jsonl")
    cases = [case for case in cases if case["type"] in read and case["value"] is not None]
    assert len(cases) > 30
    for case in cases:
        key = read[case["type"]](case["value"])
        assert {n: fastmr.hash_partition(key, int(n)) for n in "237"} == case["partition"]


@given(st.integers() | edges)
def test_equal_keys_share_a_part(number):
    assert fastmr.hash_partition(number, 1000) == (number & 0x7FFFFFFF) % 1000
    rounded = float(number)
    assert fastmr.hash_partition(rounded, 7) == fastmr.hash_partition(int(rounded), 7)
