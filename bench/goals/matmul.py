from pathlib import Path

import numpy as np

from bench.goals import Goal, command_line, peer
from bench.peers.matmul import read
from fastmr.bench.timing import WARM_BYTES, touch_memory
from fastmr.bench.workloads import files_in, matrices

SPARSE, POWER_LAW, DENSE = matrices.WORKLOADS
SMALL = SPARSE._replace(
    name="matmul-small",
    generate=lambda folder, scale, random: SPARSE.generate(folder, scale / 200, random),
    output_size=0,
)  # 1000 x 1000, with 10 cells a row
SPARSE_PEERS = ("GraphBLAS", "scipy")


def warmed(side):
    """The harness warms memory by the input's size, and these products are far larger."""

    def warmed_side(inputs, output):
        touch_memory(WARM_BYTES)
        return side(inputs, output)

    return warmed_side


def file_to_file(ratio, workload, *peers):
    sides = {name: warmed(peer("matmul", name.lower())) for name in peers}
    return Goal(workload.name, ratio, workload, sides, same_cells, warmed(command_line(workload)))


def same_cells(ours, theirs):
    (*our_places, our_values), (*places, values) = read(*files_in(ours)), read(theirs)
    return np.array_equal(our_places, places) and np.allclose(our_values, values, 1e-12, 0)


def in_memory(name, workload, operands, *peers):
    """The product alone, as an array of the peer's kind. Both leave a sparse row unsorted."""

    def side(library):
        def seconds(inputs, output):
            peer("matmul", "in_memory", library, operands)(inputs, output)
            return float(Path(output).read_text().split()[0])

        return warmed(seconds) if workload.output_size and operands == "sparse_pair" else seconds

    return Goal(name, 1, workload, {each: side(each) for each in peers}, same_image, side("fastmr"))


def same_image(ours, theirs):
    return np.allclose(np.loadtxt(ours)[1:], np.loadtxt(theirs)[1:], 1e-12, 0)


GOALS = [
    file_to_file(2.5, SPARSE, *SPARSE_PEERS),
    file_to_file(2.5, POWER_LAW, *SPARSE_PEERS),
    file_to_file(2, DENSE, "NumPy"),
    in_memory("matmul-in-memory", SPARSE, "sparse_pair", *SPARSE_PEERS),
    in_memory("matmul-in-memory-power-law", POWER_LAW, "sparse_pair", "scipy"),
    in_memory("matmul-in-memory-small", SMALL, "sparse_pair", "scipy"),
    in_memory("matmul-in-memory-vector", SPARSE, "with_vector", "scipy"),
    in_memory("matmul-in-memory-dense", DENSE, "full_pair", "NumPy"),
]
