"""Runs one target under atheris. Arguments: its name, seconds of CPU time, then libFuzzer's."""

import os
import sys
import time

import atheris

MAX_SECONDS = 10  # of CPU time for one input


def fuzz(name, seconds, *arguments):
    from tests.fuzz import targets
    from tests.fuzz.case import Case

    target, runs, started = targets.load(name), 0, time.process_time()

    def check(raw):
        nonlocal runs
        before = time.process_time()
        target.check(Case(raw))
        runs += 1
        assert time.process_time() - before < MAX_SECONDS, "this input takes too long"
        if before - started > float(seconds):  # libFuzzer's own limit counts wall time
            print(f"{name}: {runs:,} runs in {before - started:.0f} s of CPU time", flush=True)
            os._exit(0)

    atheris.Setup([sys.argv[0], *arguments], check)
    atheris.Fuzz()


with atheris.instrument_imports(include=["fastmr"]):
    fuzz(*sys.argv[1:])
