"""Lloyd's algorithm in plain NumPy."""

from fractions import Fraction

import numpy as np

from tests.support import CASES, json_lines

REFERENCE_CASES = [
    (CASES / folder, case)
    for folder in ("kmeans", "kmeans-pairs")
    for case in json_lines(CASES / folder / "cases.jsonl")
]


def first_centroids(case):
    return [[float(number) for number in point.split(",")] for point in case["initial"]]


def distances(points, centroids):
    points = np.ascontiguousarray(points, np.float64)
    return np.stack([((points - centroid) ** 2).sum(axis=1) for centroid in centroids], axis=1)


def nearest(points, centroids):
    return distances(points, centroids).argmin(axis=1)


def lloyd(points, centroids, rounds):
    """For a start that never empties a cluster."""
    for _ in range(rounds):
        labels = nearest(points, centroids)
        centroids = np.array([points[labels == n].mean(axis=0) for n in range(len(centroids))])
    return centroids


def exact_mean(points):
    return [float(sum(map(Fraction, column)) / len(column)) for column in points.T.tolist()]


def blobs(count, width, k, seed=0, spread=10):
    random = np.random.default_rng(seed)
    return random.normal(
        random.uniform(-spread, spread, (k, width))[random.integers(k, size=count)]
    )
