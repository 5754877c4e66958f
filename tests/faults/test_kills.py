"""Kills at seeded moments. A job ends with the right output, or with the old output intact."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import ENVIRONMENT, FASTMR, cli, parts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds workers through /proc")
RUNS = int(os.environ.get("FASTMR_FAULT_RUNS", "16"))
LINES = 60_000
OLD = {"part-r-00000": b"old\n"}

# Two steps with spills, merges, shared parts and a named output. The first wave of workers can
# be told to die at their n-th operation on a file, which also hits the writing of parts.
JOB = """
import os, sys, fastmr

def arm(variable, owner):
    left = int(os.environ.get(variable, 0))
    def count(event, arguments):
        nonlocal left
        if event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.scandir"):
            if os.getpid() == owner and ".fastmr-" in str(arguments[0]):
                left -= 1
                if left == 0:
                    os.kill(owner, 9)
    if left:
        sys.addaudithook(count)

class Pairs(fastmr.Mapper):
    def setup(self, context):
        if not os.path.exists("armed"):
            open("armed", "w").close()
            arm("WORKER_DIES_AT", os.getpid())

    def map(self, offset, line, context):
        context.count("lines")
        key, value, padding = line.split()
        yield int(key), (int(value), padding)

def in_order(key, values, context):
    context.count("keys")
    yield key, [value for value, _ in values]

def spread(key, lists, context):
    context.write_to("keys", key, None)
    return [(key, value) for values in lists for value in values]

arm("DRIVER_DIES_AT", os.getpid())
job = fastmr.Job(Pairs, in_order).then(fastmr.Job(None, spread))
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The job, its input, its output by plain Python, and how long it takes undisturbed."""
    folder, rng, groups = tmp_path_factory.mktemp("work"), random.Random(0), defaultdict(list)
    with open(folder / "in", "w") as file:
        for number in range(LINES):
            groups[key := rng.randrange(5000)].append(number)
            file.write(f"{key} {number} {'-' * 100}\n")
    (folder / "job.py").write_text(JOB)
    expected = {
        "keys-r-00000": b"".join(b"%d\n" % key for key in sorted(groups)),
        "part-r-00000": b"".join(b"%d\t%d\n" % (k, n) for k in sorted(groups) for n in groups[k]),
    }
    started = time.monotonic()
    assert start(folder, tmp_path_factory.mktemp("calm")).wait() == 0
    return folder, expected, time.monotonic() - started


def start(work, folder, *options, **variables):
    (folder / "out").mkdir(exist_ok=True)
    for name, content in (OLD | {"_SUCCESS": b""}).items() if not parts(folder / "out") else ():
        (folder / "out" / name).write_bytes(content)
    command = [*FASTMR, "run", work / "job.py", work / "in", "-o", "out", "--overwrite", "--quiet"]
    command += ["--workers=2", "--memory=16M", "--split-size=600K", "--tmp=tmp", "--report=report"]
    marked = ENVIRONMENT | variables | {"MARK": str(folder)}
    return subprocess.Popen([*command, *options], cwd=folder, env=marked)


def processes(folder):
    """Those that `start` began in this folder, and their descendants."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"MARK={folder}".encode() in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
    return found


def check_ending(driver, folder, work, may_fail):
    _, expected, _ = work
    status = driver.wait(timeout=120)
    deadline = time.monotonic() + 20
    while processes(folder):
        assert time.monotonic() < deadline, "a worker outlived its driver"
        time.sleep(0.01)
    assert (folder / "out/_SUCCESS").exists()
    assert status == 0 or may_fail
    if status:
        assert parts(folder / "out") in (OLD, expected)
        return status
    assert parts(folder / "out") == expected
    counters = json.loads((folder / "report").read_text())["step_counters"][0]
    assert counters["lines"] == counters["MAP_OUTPUT_RECORDS"] == LINES
    assert counters["keys"] == expected["keys-r-00000"].count(b"\n")
    assert leftovers(folder) == []
    return status


def leftovers(folder):
    return list(folder.rglob(".fastmr-*"))


def kill_a_worker(driver, folder, rng):
    workers = [pid for pid in processes(folder) if pid != driver.pid]
    with suppress(IndexError, ProcessLookupError):
        os.kill(rng.choice(workers), signal.SIGKILL)


@pytest.mark.parametrize("seed", range(RUNS))
def test_a_kill_at_a_random_moment(seed, work, tmp_path):
    rng, (source, _, seconds) = random.Random(seed), work
    victim = ["workers", "worker at a file", "driver", "driver at a file"][seed % 4]
    options = ["--resume"] * (rng.random() < 0.3)
    variables = {}
    if victim.endswith("at a file"):
        name = "WORKER_DIES_AT" if victim.startswith("worker") else "DRIVER_DIES_AT"
        variables[name] = str(rng.randint(1, 130 if name.startswith("WORKER") else 70))
    driver = start(source, tmp_path, *options, **variables)
    for _ in range(3 if victim == "workers" else 0):
        time.sleep(rng.uniform(0, seconds / 2))
        kill_a_worker(driver, tmp_path, rng)
    if victim == "driver":
        time.sleep(rng.uniform(0.1, 1) * seconds)
        driver.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
    if check_ending(driver, tmp_path, work, may_fail=victim.startswith("driver")):
        again = start(source, tmp_path, *options)  # it sweeps, or resumes, what was left
        check_ending(again, tmp_path, work, may_fail=False)
    shutil.rmtree(tmp_path)


COMMIT = """
import os, sys, fastmr
left = int(sys.argv[1])
def count(event, arguments):
    global left
    left -= event.startswith(("open", "os.", "shutil.")) and event != "os.kill"
    if left == 0 and event != "os.kill":
        os.kill(os.getpid(), 9)
fastmr.wordcount("in")  # imports what it needs
sys.addaudithook(count)
fastmr.wordcount("in", "out", overwrite=True, tmp="tmp")
"""


def test_a_kill_before_each_step_of_a_small_job_and_its_commit(write, tmp_path):
    cli("wordcount", "-", "-o", tmp_path / "out", stdin=b"old")
    write("in", "new")
    endings = []
    for step in range(1, 200):
        command = [sys.executable, "-c", COMMIT, str(step)]
        status = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, check=False).returncode
        assert (tmp_path / "out/_SUCCESS").exists()
        endings.append(parts(tmp_path / "out")["part-r-00000"])
        if status == 0:
            break
    assert (status, leftovers(tmp_path)) == (0, [])
    assert set(endings) == {b"old\t1\n", b"new\t1\n"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("forked", [False, True])
def test_a_signal_ends_busy_workers_and_their_children(number, forked, write, tmp_path):
    job = "import os, fastmr\njob = fastmr.Job(lambda k, v: os.system('touch busy; sleep 100'))"
    command = [*FASTMR, "run", write("job.py", job), write("in", "a"), "-o", "new", "--tmp=tmp"]
    if forked:
        mapper = "sh -c 'touch busy; sleep 100'"
        command = [
            *FASTMR,
            "streaming",
            "-input",
            "in",
            "-mapper",
            mapper,
            "-o",
            "new",
            "--tmp=tmp",
        ]
    driver = subprocess.Popen(
        command,
        cwd=tmp_path,
        env=ENVIRONMENT | {"MARK": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (tmp_path / "busy").exists():
        time.sleep(0.01)
    driver.send_signal(number)
    assert driver.wait(timeout=20) == (-9 if number == signal.SIGKILL else 128 + number)
    deadline = time.monotonic() + 20
    while processes(tmp_path):
        assert time.monotonic() < deadline
    assert not (tmp_path / "new").exists()
    if number == signal.SIGKILL:
        cli("wordcount", "in", "-o", "next", "--tmp=tmp", cwd=tmp_path)
    assert leftovers(tmp_path) == []
