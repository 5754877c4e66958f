"""A module for each parser: `check(case)` fails on any wrong result, and SEEDS are its inputs."""

import importlib
import pkgutil
import random

from tests.fuzz.case import CHOICE_BYTES

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def load(name):
    return importlib.import_module(f"{__name__}.{name}")


def seed_inputs(target):
    """Each seed with the first of every choice, and with some others."""
    rng = random.Random(0)
    for seed in target.SEEDS:
        for choices in [bytes(CHOICE_BYTES), *(rng.randbytes(CHOICE_BYTES) for _ in range(8))]:
            yield choices + (seed.encode() if isinstance(seed, str) else seed)
