"""Each built-in job at its usual size and at ten times that, within one small memory budget.

The serial share is the time outside phases of several tasks, over that plus those tasks' time.
CPU time is that in user mode, which leaves out the disk and a virtual machine's page faults.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from bench import awkward
from fastmr.bench.datasets import kept_dataset
from fastmr.bench.timing import FASTMR, bytes_to_warm, peak_memory, time_command
from fastmr.bench.workloads import all_workloads

BUILT_IN = ["wordcount", "index", "average", "average-many", "sort", "kmeans-32d", "matmul-sparse"]
HEADER = """| Work | Usual (s) | Ten times (s) | Growth | Of CPU time | Peak (MiB) | Serial share |
| --- | --- | --- | --- | --- | --- | --- |"""


def serial_share(seconds, report):
    phases = [phase for phase in report["phases"] if len(phase["tasks"]) > 1]
    serial = seconds - sum(phase["seconds"] for phase in phases)
    return serial / (serial + sum(task["seconds"] for phase in phases for task in phase["tasks"]))


def measure(workload, scale, runs, options):
    """The run that is watched for its memory comes first, and brings the input into the cache."""
    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        inputs = kept_dataset(workload, options.data if options.keep else Path(folder), scale)
        command = [*FASTMR, *workload.arguments(inputs), "--memory", options.memory]
        command += ["-o", f"{folder}/out", "--report", f"{folder}/report"]
        peak, seconds = peak_memory(command), []
        cpu_before = os.times().children_user
        for _ in range(runs):
            shutil.rmtree(f"{folder}/out")
            seconds.append(time_command(command, bytes_to_warm(inputs)))
        cpu = (os.times().children_user - cpu_before) / runs
        serial = serial_share(seconds[-1], json.loads(Path(folder, "report").read_text()))
    return {"seconds": median(seconds), "cpu": cpu, "peak": peak, "serial": serial}


def row(name, result):
    usual, large = (result[size]["seconds"] for size in ("usual", "large"))
    peak, serial = result["large"]["peak"] >> 20, result["large"]["serial"]
    cpu_growth = result["large"]["cpu"] / result["usual"]["cpu"]
    times = f"{usual:.3g} | {large:.3g} | {large / usual:.1f}x | {cpu_growth:.1f}x"
    return f"| `{name}` x 10 | {times} | {peak} | {serial:.1%} |"


def main():
    known = all_workloads() | {workload.name: workload for workload in awkward.WORKLOADS}
    usual = [*BUILT_IN, *(workload.name for workload in awkward.WORKLOADS)]
    parser = argparse.ArgumentParser("python -m bench.scaling", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", default=usual, metavar="WORKLOAD", help=", ".join(known))
    add("--memory", default="256M")
    add("--data", type=Path, default="build/bench", help="needs 35 GB free")
    add("--keep", action="store_true", help="keep the inputs there, which takes 35 GB more")
    add("--json", type=Path, metavar="FILE")
    options, results = parser.parse_args(), {}
    options.data.mkdir(parents=True, exist_ok=True)
    print(HEADER)
    for name in options.workloads:
        results[name] = {
            "usual": measure(known[name], 1, 3, options),
            "large": measure(known[name], 10, 1, options),
        }
        print(row(name, results[name]), flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
