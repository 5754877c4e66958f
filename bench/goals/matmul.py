from pathlib import Path

import numpy as np

from bench.goals import Goal, peer
from bench.peers.matmul import read
from fastmr.bench.workloads import files_in, matrices

SPARSE, POWER_LAW, DENSE = matrices.WORKLOADS
SPARSE_PEERS = {name: peer("matmul", name.lower()) for name in ("GraphBLAS", "scipy")}


def same_cells(ours, theirs):
    (*our_places, our_values), (*places, values) = read(*files_in(ours)), read(theirs)
    return np.array_equal(our_places, places) and np.allclose(our_values, values, 1e-12, 0)


def in_memory(name):
    """The product alone. scipy's rows are left unsorted, as it gives them."""

    def side(inputs, output):
        peer("matmul", "in_memory", name)(inputs, output)
        return float(Path(output).read_text().split()[0])

    return side


def same_image(ours, theirs):
    return np.allclose(np.loadtxt(ours)[1:], np.loadtxt(theirs)[1:], 1e-12, 0)


GOALS = [
    Goal("matmul-sparse", 2.5, SPARSE, SPARSE_PEERS, same_cells),
    Goal("matmul-power-law", 2.5, POWER_LAW, SPARSE_PEERS, same_cells),
    Goal("matmul-dense", 2, DENSE, {"NumPy": peer("matmul", "numpy")}, same_cells),
    Goal(
        "matmul-in-memory",
        1,
        SPARSE,
        {name: in_memory(name) for name in SPARSE_PEERS},
        same_image,
        in_memory("fastmr"),
    ),
]
