import io
from pathlib import Path

import numpy as np

from bench.goals import Goal, peer, read_output, same_numbers
from fastmr.bench.workloads import points

LOW, MIDDLE, HIGH, MANY, UNIFORM = points.WORKLOADS
TINY = points.workload("kmeans-150", 150, 4, 3)
SMALL = points.workload("kmeans-10k", 10_000, 16, 16)


def whole(library, precision):
    def side(inputs, output):
        k = Path(points.start_file(inputs)).read_bytes().count(b"\n")
        return peer("kmeans", "cluster", library, precision, k)(inputs, output)

    return side


def fit_alone(library, precision):
    def side(inputs, output):
        whole(library, precision)(inputs, output)
        return float(Path(f"{output}.seconds").read_text())

    return side


def roughly_same(ours, theirs):
    """The peer's float32 rounding moves points between clusters, and the centroids follow."""
    left, right = (np.loadtxt(io.BytesIO(read_output(p)), delimiter=",") for p in (ours, theirs))
    return left.shape == right.shape and np.linalg.norm(left - right) < 0.02 * np.linalg.norm(left)


def from_csv(workload, ratio):
    peers = {"scikit-learn float32": whole("sklearn", "float32")}
    return Goal(workload.name, ratio, workload, peers, roughly_same)


def in_memory(workload, ratio, precision):
    return Goal(
        f"{workload.name}-fit-{precision}",
        ratio,
        workload,
        {"scikit-learn": fit_alone("sklearn", precision)},
        same_numbers if precision == "float64" else roughly_same,
        fit_alone("fastmr", precision),
    )


GOALS = [
    *(from_csv(shape, 3) for shape in (LOW, MIDDLE, HIGH)),
    *(
        in_memory(shape, 2, kind)
        for shape in (LOW, MIDDLE, HIGH)
        for kind in ("float32", "float64")
    ),
    *(in_memory(shape, 1, "float32") for shape in (MANY, UNIFORM)),
    *(in_memory(shape, 1, "float64") for shape in (TINY, SMALL)),
]
