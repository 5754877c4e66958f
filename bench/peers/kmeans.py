"""scikit-learn's Lloyd, which beats its Elkan and faiss on these shapes; and fits by themselves."""

import time

import numpy as np
import polars as pl

from bench.peers.calls import warm_timing

ROUNDS = 20
_FEW_POINTS = 10_000  # their fit is too short to time once


def _load(path, precision):
    with open(path) as file:
        width = file.readline().count(",") + 1
    kind = {"float32": pl.Float32, "float64": pl.Float64}[precision]
    schema = {f"x{axis}": kind for axis in range(width)}
    table = pl.read_csv(path, has_header=False, schema=schema, quote_char=None)
    return table.to_numpy(order="c", writable=True)


def _sklearn():
    from sklearn.cluster import KMeans

    def fit(points, start):
        options = {"n_init": 1, "max_iter": ROUNDS, "tol": 0, "copy_x": False}
        return (
            KMeans(len(start), init=start, algorithm="lloyd", **options)
            .fit(points)
            .cluster_centers_
        )

    return fit


def _fastmr():
    from fastmr import kmeans

    return lambda points, start: kmeans(points, init=start, max_iter=ROUNDS).centroids


def _first_timing(call):
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def cluster(inputs, output, library, precision, k):
    """Leaves the seconds of the fit alone in a file beside the output."""
    fit = {"sklearn": _sklearn, "fastmr": _fastmr}[library]()
    points = _load(inputs[0], precision)
    timing = warm_timing if len(points) <= _FEW_POINTS else _first_timing
    seconds, centroids = timing(lambda: fit(points, points[: int(k)].copy()))
    np.savetxt(output, centroids, "%.9g" if precision == "float32" else "%.17g", ",")
    with open(f"{output}.seconds", "w") as file:
        file.write(str(seconds))
