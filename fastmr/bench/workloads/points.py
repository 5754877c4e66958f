"""Points for k-means, which runs 20 rounds from the first k of them."""

import os
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fastmr.bench.columns import Column, Random, integers, join
from fastmr.bench.workloads import Workload

ROUNDS = 20
_NUMBERS_AT_ONCE = 1 << 20
_SCORES_AT_ONCE = 1 << 16
_DECIMALS = 5


def _decimals(numbers: NDArray[np.float64], ends: Column) -> bytes:
    whole, fraction = np.divmod(
        np.rint(np.abs(numbers) * 10**_DECIMALS).astype(np.int64), 10**_DECIMALS
    )
    digits = integers(fraction + 10**_DECIMALS).view(np.uint8).reshape(len(numbers), -1)
    digits[:, 0] = ord(".")
    signs = np.where(numbers < 0, b"-", b"")
    return join(signs, integers(whole), digits.view(f"S{_DECIMALS + 1}").ravel(), ends)


def generate(
    count: int, width: int, k: int, clustered: bool, folder: str, scale: float, random: Random
) -> None:
    """Clusters are Gaussian, of deviation 1, around k places in a cube of side 20."""
    count, step = max(int(count * scale), 2 * k), _NUMBERS_AT_ONCE // width
    centres = random.uniform(-10, 10, (k, width))
    ends = np.array([b","] * (width - 1) + [b"\n"])
    with open(f"{folder}/points.csv", "wb") as file:
        for start in range(0, count, step):
            shape = min(step, count - start), width
            if clustered:
                points = random.normal(centres[random.integers(k, size=shape[0])])
            else:
                points = random.uniform(-10, 10, shape)
            file.write(_decimals(points.ravel(), np.tile(ends, shape[0])))
    with open(f"{folder}/points.csv", "rb") as lines, open(start_file([lines.name]), "wb") as file:
        file.writelines(islice(lines, k))


def start_file(inputs: list[str]) -> str:
    return os.path.join(os.path.dirname(inputs[0]), "_start.csv")


def _arguments(inputs: list[str]) -> list[str]:
    return ["kmeans", *inputs, "--init", start_file(inputs), "--max-iter", str(ROUNDS)]


def check(inputs: list[str], output: str) -> bool:
    """Lloyd's algorithm in NumPy."""
    points, centroids, found = (
        np.loadtxt(path, delimiter=",", ndmin=2)
        for path in (inputs[0], start_file(inputs), f"{output}/result.txt")
    )
    k, axes = len(centroids), points.T.copy()
    lifted = np.c_[points, np.ones(len(points))]  # so that one product gives the scores
    parts = np.array_split(lifted, len(points) * k // _SCORES_AT_ONCE + 1)
    for _ in range(ROUNDS):
        weights = np.r_[-2 * centroids.T, [(centroids**2).sum(axis=1)]]
        labels = np.concatenate([(part @ weights).argmin(axis=1) for part in parts])
        if len(empty := np.flatnonzero(np.bincount(labels, minlength=k) == 0)):
            distances = ((points - centroids[labels]) ** 2).sum(axis=1)
            labels[np.argsort(-distances, kind="stable")[: len(empty)]] = empty
        sums = np.stack([np.bincount(labels, column, k) for column in axes], axis=1)
        sizes = np.bincount(labels, minlength=k)[:, None]
        centroids = np.where(sizes, sums / np.maximum(sizes, 1), centroids)
    return bool(np.allclose(found, centroids, rtol=0, atol=1e-7))


def workload(name: str, count: int, width: int, k: int, clustered: bool = True) -> Workload:
    kind = "points" if clustered else "uniform points"
    summary = f"{ROUNDS} rounds of k-means on {count:,} {kind} in {width} dimensions, k={k}"
    make = partial(generate, count, width, k, clustered)
    return Workload(name, summary, int(count * width * 8.5), make, _arguments, check)


WORKLOADS = [
    workload("kmeans-2d", 10_000_000, 2, 16),
    workload("kmeans-32d", 1_000_000, 32, 64),
    workload("kmeans-128d", 200_000, 128, 256),
    workload("kmeans-k1000", 200_000, 16, 1000),
    workload("kmeans-uniform", 200_000, 128, 256, clustered=False),
]
