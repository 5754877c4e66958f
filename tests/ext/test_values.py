import enum
import io
import json
import pickle
from collections import Counter, namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from fastmr._ext.serial.values import dump_value, load_value

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()


def nested(leaves):
    return st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.lists(inner), st.lists(inner).map(tuple), st.dictionaries(scalars, inner)
        ),
        max_leaves=12,
    )


@settings(max_examples=300)
@given(nested(scalars | st.binary() | st.just("\udc80") | st.dates() | st.integers(2**70, 2**90)))
def test_values_come_back_as_written(value):
    assert repr(load_value(dump_value(value))) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=">i2").reshape(2, 3).T,
        np.array(1.5),
        np.zeros((0, 3), np.float32),
        np.array(["a", "bc"]),
        np.array([{}, None]),
    ],
)
def test_arrays_keep_type_and_shape_and_are_writable(array):
    back = load_value(dump_value(array))
    np.testing.assert_array_equal(back, array, strict=True)
    assert back.flags.writeable


def test_a_value_may_contain_itself():
    loop = [1]
    loop.append(loop)
    back = load_value(dump_value(loop))
    assert back[1] is back


Pair = namedtuple("Pair", "a b")


@dataclass(frozen=True)
class Frozen:
    content: object


@dataclass(slots=True)
class Slotted:
    content: object


@dataclass
class Forgetful:
    content: object

    def __getstate__(self):
        return {"content": "forgotten"}


class Tagged(list):
    pass


@pytest.mark.parametrize(
    "value",
    [Pair(1, [Frozen(Pair("a", None))]), Slotted(1), Forgetful(1), Tagged([1]), OSError(2, "x")],
)
def test_instances_come_back_as_pickle_gives_them(value):
    back, expected = load_value(dump_value(value)), pickle.loads(pickle.dumps(value))
    assert (type(back), repr(back)) == (type(expected), repr(expected))


def test_an_instance_may_contain_itself():
    loop = Frozen([])
    loop.content.extend([loop, loop])
    back = load_value(dump_value(loop))
    assert back.content[0] is back.content[1] is back


class Reading(fastmr.Writable):
    def __init__(self, place, level):
        self.place, self.level = place, level

    def write(self, out):
        out.write_text(self.place)
        out.write_double(self.level)

    def read_fields(self, input):
        self.place, self.level = input.read_text(), input.read_double()


class Lopsided(Reading):
    def read_fields(self, input):
        self.place = input.read_text()


def test_writables_serialize_themselves():
    assert vars(load_value(dump_value(Reading("é", 0.1)))) == {"place": "é", "level": 0.1}
    with pytest.raises(ValueError, match=r"Lopsided\.read_fields left 8 bytes"):
        load_value(dump_value(Lopsided("a", 1)))


def as_text(pairs):
    stream = io.BytesIO()
    fastmr.Job(reducers=0).run(fastmr.Records(pairs), stream)
    return stream.getvalue()


@given(st.lists(st.lists(nested(scalars)) | st.booleans()), st.lists(st.floats() | st.integers()))
def test_text_has_json_for_containers_and_repr_for_numbers(containers, numbers):
    lines = [json.dumps(value, ensure_ascii=False) for value in containers]
    lines += map(repr, numbers)
    expected = "".join(f"k\t{line}\n" for line in lines).encode()
    assert as_text([("k", value) for value in containers + numbers]) == expected


@pytest.mark.parametrize(
    ("key", "value", "line"),
    [
        (None, "v", b"v\n"),
        ("k", None, b"k\n"),
        (None, None, b""),
        ("", "", b"\t\n"),
        (b"\xff", b"\xed\xa0\x80", b"\xff\t\xed\xa0\x80\n"),
        ("a\udcff", "한\udc80", b"a\xff\t" + "한".encode() + b"\x80\n"),
        ((1, "a", None), 10**30, b'[1, "a", null]\t1' + b"0" * 30 + b"\n"),
        (True, np.arange(2), b"true\t[0, 1]\n"),
        (2.0, {3, 1, 2}, b"2.0\t[1, 2, 3]\n"),
        (-5, Counter("aab"), b'-5\t{"a": 2, "b": 1}\n'),
        ("k", namedtuple("Pair", "a b")(1, date(2020, 1, 2)), b'k\t[1, "2020-01-02"]\n'),
        ("k", {(1, "a"): b"x"}, b'k\t{"[1, \\"a\\"]": "x"}\n'),
        ("k", enum.Flag("Mode", "READ").READ, b"k\tMode.READ\n"),
        ("k", Frozen([Frozen(1)]), b'k\t{"content": [{"content": 1}]}\n'),
        ("k", np.datetime64("2020-01-02", "ns"), b"k\t2020-01-02T00:00:00.000000000\n"),
        ("k", Decimal("1.10"), b"k\t1.10\n"),
    ],
)
def test_text_of_each_kind(key, value, line):
    assert as_text([(key, value)]) == line


@pytest.mark.parametrize("value", [object(), iter([1]), pandas.DataFrame({"a": [1]})])
def test_what_has_no_faithful_text_is_refused_by_name(value):
    with pytest.raises(fastmr.JobError, match=f"{type(value).__name__} has no text form"):
        as_text([("k", value)])
