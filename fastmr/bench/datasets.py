"""Finds workloads by name, and puts their inputs on disk."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fastmr.bench.workloads import Workload, all_workloads, files_in
from fastmr.errors import OutputExistsError, UsageError


def find_workloads(names: Sequence[str]) -> list[Workload]:
    known = all_workloads()
    for name in names:
        if name not in known:
            raise UsageError(f"there is no workload {name!r}; choose from {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(names)]


def scale_for(workload: Workload, size: int | None) -> float:
    """A size of None is the workload's standard one."""
    return 1 if size is None else size / max(workload.size, workload.output_size)


def write_dataset(workload: Workload, folder: Path, scale: float, seed: int = 0) -> list[str]:
    """The new folder appears only once it is whole."""
    if os.path.lexists(folder):
        raise OutputExistsError(f"{folder} exists already")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fastmr-gen-", dir=folder.parent) as staging:
        workload.write_inputs(f"{staging}/data", scale, seed)
        os.rename(f"{staging}/data", folder)
    return files_in(str(folder))


def kept_dataset(workload: Workload, data: Path, scale: float) -> list[str]:
    """The inputs in their own folder under `data`, written unless they are there."""
    folder = data / f"{workload.name}-{scale:g}"
    return files_in(str(folder)) if folder.exists() else write_dataset(workload, folder, scale)
