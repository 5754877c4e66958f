"""Each peer as its expert would write it: input files in, one key-sorted text file out."""

import os

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def scratch(output):
    import tempfile

    return tempfile.TemporaryDirectory(dir=os.path.dirname(output))


def gnu_sort(*arguments):
    import subprocess

    subprocess.run(["sort", *arguments], env={**os.environ, "LC_ALL": "C"}, check=True)
