"""Runs a workload as a user would, and checks its result."""

import os
import shutil
import tempfile
from pathlib import Path

from fastmr.bench.datasets import kept_dataset, scale_for
from fastmr.bench.report import Measurement, Settings
from fastmr.bench.timing import FASTMR, bytes_to_warm, peak_memory, time_command
from fastmr.bench.workloads import Workload
from fastmr.errors import JobError


def measure(
    workload: Workload, settings: Settings, runs: int, tmp: str, data: Path | None = None
) -> Measurement:
    """Each run is two: one is watched for its memory and warms the caches, and one is timed."""
    with tempfile.TemporaryDirectory(prefix="fastmr-bench-", dir=os.path.abspath(tmp)) as folder:
        inputs = kept_dataset(workload, data or Path(folder), scale_for(workload, settings.size))
        output = f"{folder}/output"
        command = [*FASTMR, *workload.arguments(inputs), "-o", output, "--tmp", folder]
        for name, value in (("--workers", settings.workers), ("--memory", settings.memory)):
            command += [name, str(value)] if value else []
        found = Measurement(sum(map(os.path.getsize, inputs)), [], [])
        for run in range(1, runs + 1):
            found.peak_memory.append(peak_memory(command))
            shutil.rmtree(output)
            found.seconds.append(time_command(command, bytes_to_warm(inputs)))
            if run == runs and not workload.check(inputs, output):
                raise JobError(f"the result of {workload.name} is wrong")
            shutil.rmtree(output)
        return found
