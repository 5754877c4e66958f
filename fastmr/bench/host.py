"""Describes the machine and the software that a benchmark ran on."""

import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import fastmr
from fastmr._ext.base.system import load_simd
from fastmr.engine import machine


class Host(NamedTuple):
    cpu: str
    cpu_level: str  # of the kernels in use
    cores: int
    memory: int
    system: str
    python: str
    fastmr: str

    def __str__(self) -> str:
        return (
            f"fastmr {self.fastmr}, Python {self.python}, {self.system}\n"
            f"{self.cpu} (level {self.cpu_level}), {self.cores} cores, {self.memory / 1e9:.3g} GB"
        )


def this_host() -> Host:
    return Host(
        cpu=_cpu_name(),
        cpu_level=load_simd("fastmr._ext.text.scan_simd").__name__.rpartition("_")[2],
        cores=machine.cores(),
        memory=machine.memory(),
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
        fastmr=fastmr.__version__,
    )


def _cpu_name() -> str:
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()  # Linux on Arm names no model
