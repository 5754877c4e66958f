"""Each built-in job at its usual size and at ten times that, within one small memory budget.

The serial share is the time with at most one task running, over that plus all tasks' time.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from fastmr.bench.datasets import find_workloads, write_dataset
from fastmr.bench.timing import FASTMR, bytes_to_warm, peak_memory, time_command

BUILT_IN = ["wordcount", "index", "average", "average-many", "sort", "kmeans-32d", "matmul-sparse"]
HEADER = """| Work | Usual size (s) | Ten times (s) | Growth | Peak memory (MiB) | Serial share |
| --- | --- | --- | --- | --- | --- |"""


def serial_share(seconds, report):
    phases = [phase for phase in report["phases"] if len(phase["tasks"]) > 1]
    serial = seconds - sum(phase["seconds"] for phase in phases)
    return serial / (serial + sum(task["seconds"] for phase in phases for task in phase["tasks"]))


def measure(workload, scale, memory, data, watch_memory):
    with tempfile.TemporaryDirectory(dir=data) as folder:
        inputs = write_dataset(workload, Path(folder, "in"), scale)
        command = [*FASTMR, *workload.arguments(inputs), "--memory", memory]
        command += ["-o", f"{folder}/out", "--report", f"{folder}/report"]
        seconds = time_command(command, bytes_to_warm(inputs))
        share = serial_share(seconds, json.loads(Path(folder, "report").read_text()))
        shutil.rmtree(f"{folder}/out")
        return seconds, share, watch_memory and peak_memory(command)


def main():
    parser = argparse.ArgumentParser("python -m bench.scaling", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=BUILT_IN)
    parser.add_argument("--memory", default="256M")
    parser.add_argument("--data", type=Path, default="build/bench", help="needs 35 GB free")
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    print(HEADER)
    for workload in find_workloads(options.workloads):
        usual, _, _ = measure(workload, 1, options.memory, options.data, False)
        large, share, peak = measure(workload, 10, options.memory, options.data, True)
        cells = f"{usual:.3g} | {large:.3g} | {large / usual:.1f}x | {peak >> 20} | {share:.1%}"
        print(f"| `{workload.name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
