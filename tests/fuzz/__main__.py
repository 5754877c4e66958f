"""Fuzzes the parsers, each at every CPU level. `make fuzz` builds for it and runs it.

An input that fails is saved beside the corpus, and --replay runs it again.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from fastmr._ext.base.system import cpu_levels
from tests.fuzz import targets

LIMITS = ["-max_len=4096", "-timeout=120", "-rss_limit_mb=2048", "-malloc_limit_mb=256"]
TUNING = ["-detect_leaks=0", "-entropic_scale_per_exec_time=1"]

parser = argparse.ArgumentParser(prog='make fuzz FUZZ="..."')
parser.add_argument("targets", nargs="*", help=f"of {', '.join(targets.NAMES)}; by default all")
parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each target")
parser.add_argument("--folder", type=Path, required=True, help="for the corpus and the findings")
parser.add_argument("--replay", help="the absolute path of one input, to run only that")
options = parser.parse_args()
if unknown := set(options.targets) - set(targets.NAMES):
    parser.error(f"there is no target {unknown.pop()}")

for name in options.targets or targets.NAMES:
    corpus = options.folder.absolute() / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(targets.seed_inputs(targets.load(name))):
        (corpus / f"seed-{number}").write_bytes(raw)
    command = [sys.executable, "-m", "tests.fuzz.loop", name, options.seconds / len(cpu_levels())]
    command += [*LIMITS, *TUNING, f"-artifact_prefix={corpus}-"]
    command.append(options.replay or corpus)
    for level in cpu_levels():
        if subprocess.call(map(str, command), env=os.environ | {"FASTMR_CPU_LEVEL": level}):
            sys.exit(f"{name} failed at the CPU level {level}")
