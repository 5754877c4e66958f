import json
import math

import pytest
from hypothesis import given, strategies as st

import fastmr
from fastmr import DataInput, DataOutput, writable
from tests.support import VECTORS, json_lines

VECTOR_CASES = json_lines(VECTORS / "writables.jsonl")


class Point(fastmr.Writable):
    java_class = "Point"

    def __init__(self, coordinates=(), count=1):
        self.coordinates, self.count = list(coordinates), count

    def write(self, out):
        out.write_int(len(self.coordinates))
        out.write_int(self.count)
        for coordinate in self.coordinates:
            out.write_float(coordinate)

    def read_fields(self, input):
        dimension, self.count = input.read_int(), input.read_int()
        self.coordinates = [input.read_float() for _ in range(dimension)]

    def __eq__(self, other):
        return vars(self) == vars(other)

    def __str__(self):
        return ",".join(map(str, self.coordinates))


def plain(kind, value, typed_items=False):
    """The Python value for one in the vectors' JSON."""
    kind = kind.rpartition(".")[2]

    def item(typed):
        value = plain(typed["type"], typed["value"], typed_items)
        return getattr(writable, typed["type"])(value) if typed_items else value

    if kind == "ArrayWritable":
        return [plain(value["element_type"], each) for each in value["items"]]
    if kind.endswith("MapWritable"):
        return {item(key): item(each) for key, each in value}
    if kind == "BytesWritable":
        return bytes.fromhex(value)
    return float(value) if kind in ("FloatWritable", "DoubleWritable") else value


def dumped(value):
    value.write(out := DataOutput())
    return bytes(out)


def loaded(cls, data):
    value, source = cls(), DataInput(data)
    value.read_fields(source)
    assert source.remaining == 0
    return value


@pytest.mark.parametrize("kind", sorted({case["type"] for case in VECTOR_CASES} - {"Point"}))
def test_hadoop_vectors(kind):
    for case in (case for case in VECTOR_CASES if case["type"] == kind):
        cls, value, data = getattr(writable, kind), case["value"], bytes.fromhex(case["hex"])
        if "raw_hex" in case:
            value = bytes.fromhex(case["raw_hex"]).decode(errors="surrogateescape")
        if kind == "ArrayWritable":
            cls = type("Array", (cls,), {"element_type": getattr(writable, value["element_type"])})
        assert repr(loaded(cls, data).value) == repr(plain(kind, value))
        written = dumped(cls(plain(kind, value, typed_items=True)))
        if data[:1] == b"\2" and kind == "MapWritable":  # extra classes may be numbered either way
            assert len(written) == len(data) and loaded(cls, written) == loaded(cls, data)
        else:
            assert written == data, json.dumps(case)
        for size in range(min(len(data), 60)):
            with pytest.raises((EOFError, ValueError)):
                loaded(cls, data[:size])


def test_point_vectors():
    for case in (case for case in VECTOR_CASES if case["type"] == "Point"):
        point = Point(map(float, case["value"]["coords"]), case["value"]["count"])
        assert dumped(point).hex() == case["hex"]
        assert loaded(Point, bytes.fromhex(case["hex"])) == point


@pytest.mark.parametrize(
    "value",
    [
        writable.ByteWritable(128),
        writable.IntWritable(-(2**31) - 1),
        writable.VIntWritable(2**31),
        writable.LongWritable(2**63),
        writable.FloatWritable(1e39),
        writable.IntWritable(1.5),
        writable.IntWritable(True),
        writable.Text(1),
        writable.BytesWritable("a"),
        writable.NullWritable(0),
        writable.MapWritable({"a": [1]}),
        writable.ArrayWritable([1]),
    ],
    ids=repr,
)
def test_a_value_that_does_not_fit_is_refused(value):
    with pytest.raises((OverflowError, TypeError, ValueError), match=r"Writable|Text"):
        dumped(value)


SCALARS = st.none() | st.integers(-(2**63), 2**63 - 1) | st.text() | st.binary() | st.booleans()


@given(
    st.recursive(
        SCALARS | st.just(math.pi),
        lambda inner: st.dictionaries(SCALARS, inner, max_size=3),
        max_leaves=6,
    )
)
def test_maps_round_trip(value):
    wrapped = writable.MapWritable({"": value})
    assert repr(loaded(writable.MapWritable, dumped(wrapped))) == repr(wrapped)


def test_a_map_may_hold_points():
    value = writable.MapWritable({"centre": Point([0.5], 2)})
    assert loaded(writable.MapWritable, dumped(value)) == value


@pytest.mark.parametrize("data", [b"\0\x7f\xff\xff\xff", b"\0\0\0\0\1\x89\x87" * 100])
def test_huge_and_deep_maps_are_refused(data):
    with pytest.raises(ValueError, match=r"cannot lie in|nests more than"):
        loaded(writable.MapWritable, data)


def test_java_utf():
    out = DataOutput()
    out.write_utf("a\0é😀")
    assert bytes(out).hex() == "000b" + "61" + "c080" + "c3a9" + "eda0bd" + "edb880"
    assert DataInput(bytes(out)).read_utf() == "a\0é😀"


def test_points_are_shuffled_values():
    def total(key, points):
        yield key, Point([sum(point.coordinates[0] for point in points)], len(list(points)))

    job = fastmr.Job(lambda key, x: (key % 2, Point([x])), total)
    result = job.run(fastmr.Records(enumerate([1.0, 2.0, 4.0])))
    assert dict(result) == {0: Point([5.0], 2), 1: Point([2.0], 1)}
