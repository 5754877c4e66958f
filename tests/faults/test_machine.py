"""The machine lets the job down: disks fill and rot, inputs change, descriptors run out."""

import os
import random
import resource
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fastmr
from tests.support import FASTMR, cli, parts, run

OWN_MOUNTS = "unshare", "--map-root-user", "--mount"


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "in"
    path.write_text(random.Random(0).randbytes(6_000_000).hex("\n", 10))
    return path


def can_mount():
    return subprocess.run(" ".join([*OWN_MOUNTS, "true"]), shell=True, check=False).returncode == 0


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace for its small disk")
@pytest.mark.parametrize("full", ["scratch", "output"])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_full_disk(full, workers, words, tmp_path):
    small, large = tmp_path / "small", tmp_path / "large"
    small.mkdir()
    scratch, output = (small, large) if full == "scratch" else (large, small)
    script = """
        small=$1 out=$2/out tmp=$3 workers=$4 input=$5; shift 5
        mount -t tmpfs -o size=2m none "$small"
        echo old | "$@" wordcount - -o "$out" -q
        "$@" wordcount "$input" -o "$out" --overwrite --tmp "$tmp" --workers "$workers"
        echo "status $?"; cat "$out"/*; find "$small" "$out/.." -name '.fastmr*'
    """
    arguments = small, output, scratch, workers, words, *FASTMR
    finished = run(*OWN_MOUNTS, "sh", "-c", script, "sh", *arguments)
    assert finished.stdout == b"status 1\nold\t1\n"
    [message] = finished.stderr.decode().splitlines()
    assert f"{small}/" in message
    assert message.endswith("No space left on device")


@pytest.mark.parametrize("damage", ["flip", "truncate", "remove"])
def test_a_spill_is_damaged(damage, words, tmp_path):
    def mapper(offset, line, context):
        for path in Path(context.scratch).glob("run-*") if line == "last" else ():
            data = bytearray(path.read_bytes())
            data[len(data) // 3] ^= 4
            path.write_bytes(data if damage == "flip" else data[:4096])
            if damage == "remove":
                path.unlink()
        yield line, 1

    inputs = [words, fastmr.Records({0: "last"})]
    with pytest.raises(fastmr.JobError, match=r"run-\w+: (this scratch file is damaged|No such)"):
        fastmr.Job(mapper).run(inputs, tmp_path / "out", workers=1, memory="16M")
    assert not (tmp_path / "out").exists()


def replace(path):
    Path(f"{path}.new").write_text("9\n" * 300_000)
    os.replace(f"{path}.new", path)


@pytest.mark.parametrize("split_size", [None, 100_000])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: os.truncate(path, 1000), "shrank"),
        (os.remove, "vanished"),
        (replace, "was replaced"),
        (lambda path: Path(path).write_text("2\n" * 200_000) and None, "was replaced"),
    ],
)
def test_an_input_changes_under_the_job(change, message, split_size, write):
    path = write("in", "1\n" * 200_000)
    os.utime(path, (0, 0))
    job = fastmr.Job(lambda at, line, context: change(context.path) if at == 0 else None)
    with pytest.raises(fastmr.JobError, match=f"in {message} while the job read it"):
        job.run(path, split_size=split_size, workers=1)


def test_an_input_may_grow(write):
    def mapper(offset, line, context):
        if offset == 0:
            with open(context.path, "a") as log:
                log.write("new\n")
        yield line, 1

    assert dict(fastmr.Job(mapper, fastmr.Sum()).run(write("in", "old\n" * 9)))["old"] == 9


def test_sixty_four_open_files_are_enough(words, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    options = "--workers", 30, "--reducers", 100, "--split-size", "64K", "-o", tmp_path / "out"
    cli("wordcount", words, *options, preexec_fn=limit)
    found = b"".join(parts(tmp_path / "out").values()).splitlines()
    assert sorted(found) == [word + b"\t1" for word in sorted(words.read_bytes().split())]


def test_many_jobs_race_for_one_output(write, tmp_path):
    commands = [
        [*FASTMR, "wordcount", write(name, name), "-qo", tmp_path / "out"] for name in "abcd"
    ]
    with ThreadPoolExecutor(4) as pool:
        wrapped = (["sh", "-c", '"$@" 2>&1; echo $?', "sh", *command] for command in commands)
        endings = [each.stdout for each in pool.map(lambda command: run(*command), wrapped)]
    assert sum(b"already exists" in ending for ending in endings) == 3
    winner = b"abcd"[endings.index(b"0\n")]
    assert parts(tmp_path / "out") == {"part-r-00000": b"%c\t1\n" % winner}


def test_jobs_from_several_threads_of_a_busy_parent():
    stop, lock = threading.Event(), threading.Lock()

    def churn():
        while not stop.wait(0.001):
            with lock:
                Counter(range(1000))

    def count(modulus):
        job = fastmr.Job(lambda key, value: (key % modulus, 1), fastmr.Sum())
        return dict(job.run(fastmr.Records(dict.fromkeys(range(100)))))

    with ThreadPoolExecutor(4) as pool:
        pool.submit(churn)
        try:
            results = list(pool.map(count, range(2, 8)))
        finally:
            stop.set()
    assert results == [Counter(n % modulus for n in range(100)) for modulus in range(2, 8)]
