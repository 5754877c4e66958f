import os
import subprocess
import sys

from bench.peers import CORES, gnu_sort, scratch


def mrjob(inputs, output, script, runner):
    with scratch(output) as tmp:
        options = ["--no-conf", "-q", "-r", runner, "--num-cores", str(CORES)]
        options += ["--local-tmp-dir", tmp, "--python-bin", sys.executable, "--no-bootstrap-mrjob"]
        subprocess.run([sys.executable, script, *options, "-o", f"{tmp}/out", *inputs], check=True)
        gnu_sort("-o", output, *(entry.path for entry in os.scandir(f"{tmp}/out")))


def pipeline(inputs, output, mapper, reducer):
    """Reading from a pipe, sort needs -S to use a large buffer, and with it its threads."""
    with scratch(output) as tmp, open(output, "wb") as out:
        script = f'cat "$@" | {mapper} | LC_ALL=C sort --parallel={CORES} -S 2G | {reducer}'
        command = ["bash", "-o", "pipefail", "-c", script, "pipeline", *inputs]
        subprocess.run(command, stdout=out, check=True, env={**os.environ, "TMPDIR": tmp})
