"""Matrix products: sparse, power-law and dense."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastmr.bench.columns import Random, integers, join
from fastmr.bench.workloads import Workload, files_in

Indices = NDArray[np.int64]


def _write(path: str, rows: Indices, columns: Indices, random: Random) -> None:
    """Values have six decimals, so nearly all of the product's need 12 to 17 digits."""
    decimals = integers(random.integers(10**6 + 1, 2 * 10**6, len(rows))).view("S1")
    fraction = decimals.reshape(len(rows), -1)[:, 1:].copy().view("S6").ravel()
    with open(path, "wb") as file:
        file.write(join(integers(rows + 1), b",", integers(columns + 1), b"\t0.", fraction, b"\n"))


def _scattered(
    side: int, cells: int, skew: float, folder: str, scale: float, random: Random
) -> None:
    """Index i of a shuffled order comes with a chance of about i ** -skew. Lines are unsorted."""
    side, cells = int(side * scale) + 2, int(cells * scale) + 2
    order = random.permutation(side)
    for name in "MN":
        rows, columns = order[(side * random.random((2, cells)) ** (1 / (1 - skew))).astype(int)]
        places = np.sort(rows * side + columns)  # np.unique hashes, which is far slower
        places = random.permutation(places[np.diff(places, prepend=-1) > 0])
        _write(f"{folder}/{name}", places // side, places % side, random)


def _dense(folder: str, scale: float, random: Random) -> None:
    side = max(int(1000 * scale**0.5), 2)
    for name in "MN":
        _write(f"{folder}/{name}", *np.divmod(np.arange(side * side), side), random)


def read_cells(paths: list[str]) -> tuple[Indices, Indices, NDArray[Any]]:
    """Rows, columns and values of `row,col<TAB>value` lines."""
    tables = []
    for path in paths:
        with open(path, "rb") as file:
            tables.append(np.fromstring(file.read().replace(b",", b" "), sep=" "))
    rows, columns, values = np.concatenate(tables).reshape(-1, 3).T
    return rows.astype(np.int64), columns.astype(np.int64), values


def check(inputs: list[str], output: str) -> bool:
    """The cells ascend, and the product maps a random vector as its factors do in turn."""
    a, b, product = read_cells(inputs[:1]), read_cells(inputs[1:]), read_cells(files_in(output))
    size = 1 + max(int(index.max()) for index in (*a[:2], *b[:2]))

    def apply(cells: tuple[Indices, Indices, NDArray[Any]], vector: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(cells[0], cells[2] * vector[cells[1]], size)

    vector = 1 + np.random.default_rng(0).random(size)
    ascend = (np.diff(product[0] * size + product[1]) > 0).all()
    return bool(ascend) and np.allclose(
        apply(product, vector), apply(a, apply(b, vector)), 1e-11, 0
    )


def _arguments(inputs: list[str]) -> list[str]:
    return ["matmul", *inputs]


WORKLOADS = [
    Workload(
        "matmul-sparse",
        "a product of 20M cells, from two 200k x 200k matrices with 10 cells a row",
        88_000_000,
        partial(_scattered, 200_000, 2_000_000, 0),
        _arguments,
        check,
        output_size=550_000_000,
    ),
    Workload(
        "matmul-power-law",
        "a product of 29M cells, from two 100k x 100k matrices with a few heavy rows and columns",
        21_000_000,
        partial(_scattered, 100_000, 500_000, 0.583),
        _arguments,
        check,
        output_size=800_000_000,
    ),
    Workload(
        "matmul-dense",
        "a product of two full 1000 x 1000 matrices",
        34_000_000,
        _dense,
        _arguments,
        check,
    ),
]
