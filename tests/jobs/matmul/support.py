"""Matrices as lists of (row, column, value), and their product in plain Python."""

import io
from collections import defaultdict

import fastmr


def as_text(cells):
    return "".join(f"{row},{column}\t{value!r}\n" for row, column, value in cells)


def _added_up(cells, kind):
    sums = defaultdict(kind)
    for row, column, value in cells:
        sums[row, column] += kind(value)
    return sorted(sums.items())


def product_of(a, b):
    """Every sum runs in ascending inner index, so floats must match to the last bit."""
    kind = float if any(isinstance(value, float) for *_, value in [*a, *b]) else int
    rows = defaultdict(list)
    for (inner, column), value in _added_up(b, kind):
        rows[inner].append((column, value))
    products = (
        (row, column, factor * value)
        for (row, inner), factor in _added_up(a, kind)
        for column, value in rows[inner]
    )
    return [(*place, value) for place, value in _added_up(products, kind)]


def printed(a, b, **options):
    stream = io.BytesIO()
    fastmr.matmul(a, b, stream, **options)
    return stream.getvalue().decode()
