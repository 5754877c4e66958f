"""The built-in jobs at other sizes, called from Python, on one core, and without AVX-512."""

import os
import sys
from unittest import mock

from bench.goals import average, classics, command_line, engine
from fastmr._ext.base.system import cpu_levels
from fastmr.bench.timing import bytes_to_warm, time_command

BASES = [engine.GOALS[0], average.GOALS[0], *classics.GOALS[:2]]
CALL = "import sys, fastmr; getattr(fastmr, sys.argv[1])(sys.argv[3:], sys.argv[2])"


def sized(goal, label, size):
    """Here start-up weighs most, and the goal is only not to lose."""
    base, name = goal.workload, f"{goal.name}-{label}"

    def generate(folder, scale, random):
        base.generate(folder, scale * size / base.size, random)

    return goal._replace(name=name, ratio=1, workload=base._replace(name=name, generate=generate))


def from_python(goal):
    def side(inputs, output):
        command = [sys.executable, "-P", "-c", CALL, goal.workload.arguments([])[0], output]
        return time_command([*command, *inputs], bytes_to_warm(inputs))

    return goal._replace(name=f"{goal.name}-python", ratio=1, ours=side)


def on_one_core(goal):
    def pinned(side):
        def pinned_side(inputs, output):
            cores = os.sched_getaffinity(0)
            os.sched_setaffinity(0, {min(cores)})
            try:
                return side(inputs, output)
            finally:
                os.sched_setaffinity(0, cores)

        return pinned_side

    peers = {name: pinned(side) for name, side in goal.peers.items()}
    ours = pinned(command_line(goal.workload))
    return goal._replace(name=f"{goal.name}-1-core", ratio=1, peers=peers, ours=ours)


def with_avx2(goal):
    """The peers keep all their instructions."""
    ours = mock.patch.dict(os.environ, FASTMR_CPU_LEVEL="v3")(command_line(goal.workload))
    return goal._replace(name=f"{goal.name}-avx2", ratio=1, ours=ours)


SMALL = [sized(goal, *size) for goal in BASES for size in [("1K", 1000), ("10M", 10**7)]]
GOALS = [
    *SMALL,
    *map(from_python, SMALL + BASES),
    *(map(on_one_core, BASES) if hasattr(os, "sched_setaffinity") else ()),
    *(map(with_avx2, BASES) if "v4" in cpu_levels() else ()),
]
