import io
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from fastmr._ext.task.context import Context
from fastmr._ext.text.writer import TextWriter


def assert_prints_as_python(numbers):
    stream = io.BytesIO()
    writer = TextWriter(stream, b"\t")
    context = Context(writer, {}, {}, 0, "")
    for number in numbers:
        context.write(None, number)
    context.close()
    writer.close()
    lines = zip(stream.getvalue().decode().splitlines(), map(repr, numbers), strict=True)
    assert [(ours, python) for ours, python in lines if ours != python] == []


def with_neighbours(numbers):
    sides = (-math.inf, math.inf)
    return [*numbers, *(math.nextafter(number, side) for number in numbers for side in sides)]


@given(st.lists(st.floats() | st.floats(width=32) | st.integers(-(2**63), 2**63 - 1)))
def test_any_number(numbers):
    assert_prints_as_python(numbers)


def test_integers_of_every_length():
    edges = [10**power + step for power in range(19) for step in (-1, 0, 1)]
    assert_prints_as_python([*edges, *(-edge for edge in edges), 2**63 - 1, -(2**63)])


def test_powers_of_two_and_ten():
    twos = [math.ldexp(1, power) for power in range(-1074, 1024)]
    tens = [float(f"{digit}e{power}") for power in range(-324, 309) for digit in (1, 2, 5, 9.5)]
    assert_prints_as_python(with_neighbours(twos + tens))


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, count: random.integers(0, 2**64, count, np.uint64).view(np.float64),
        lambda random, count: random.normal(size=count) * 10.0 ** random.integers(-6, 19, count),
        lambda random, count: random.integers(0, 10**6, count) / 10.0 ** (np.arange(count) % 12),
        lambda random, count: (
            random.integers(0, 2**53, count) * 2.0 ** (np.arange(count) % 24 - 12)
        ),
        lambda random, count: random.integers(0, 2**20, count) / 2.0 ** (np.arange(count) % 40),
    ],
    ids=["any bits", "every layout", "short decimals", "ties", "short binaries"],
)
def test_many_floats(draw):
    assert_prints_as_python(draw(np.random.default_rng(0), 50_000).tolist())
