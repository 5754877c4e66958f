"""The goals on Ray: `make bench-cluster`, which starts a node for each core of this machine."""

import os
import tempfile
from pathlib import Path

from bench.__main__ import main
from bench.goals import Goal, command_line, peer
from bench.peers import CORES
from fastmr.bench.workloads import sessions, sort
from tests.cluster.nodes import ray_cluster

FILES = 8  # Ray Data reads one file on one core


def in_files(workload):
    def generate(folder, scale, random):
        workload.generate(folder, scale, random)
        [path] = Path(folder).iterdir()
        with open(path, "rb") as whole:
            for number in range(FILES):
                lines = whole.readlines(path.stat().st_size // FILES + 1)
                Path(folder, f"in{number}").write_bytes(b"".join(lines))
        path.unlink()

    return workload._replace(name=f"{workload.name}-files", generate=generate)


def goals(name, workload):
    """Against Ray Data; and against the local executor, where the ratio is what Ray costs."""
    workload, ray_data = in_files(workload), {"Ray Data": peer("ray_data", name)}
    on_ray = command_line(workload, "--executor", "ray")
    yield Goal(f"ray-{name}", 2, workload, ray_data, ours=on_ray)
    yield Goal(f"ray-{name}-cost", 0, workload, {"local": command_line(workload)}, ours=on_ray)


if __name__ == "__main__":
    chosen = [*goals("sort", sort.WORKLOADS[0]), *goals("sessions", sessions.WORKLOADS[0])]
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        ray_cluster(folder, CORES, 3 << 30) as nodes,
    ):
        os.environ["RAY_ADDRESS"] = nodes.cluster.address
        main({goal.name: goal for goal in chosen})
