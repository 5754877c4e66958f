"""Each run is a process of its own, as it is for a user."""

import os
from collections import Counter

import pytest

from tests.support import cli, parts

JOB = """
import os, fastmr, helper
STOP = {"x", "y", "z"}

def log(role, what):
    with open("log", "a") as file:
        file.write(f"{role} ")
    if os.path.exists(f"fail-{role}-{what}"):
        raise RuntimeError("failing on purpose")

class Words(fastmr.Mapper):
    def map(self, offset, line, context):
        log("map", line)
        context.count("lines")
        if line not in STOP:
            yield line, helper.weight()

def total(word, counts):
    log("reduce", word)
    yield word, sum(counts)

def scale(word, count, context):
    log("scale", word)
    yield word, count * context.conf.get_int("scale", 1) * int(os.environ.get("TIMES", 1))

job = fastmr.Job(Words, total).then(fastmr.Job(scale))
"""


@pytest.fixture
def attempt(write, tmp_path):
    """Runs the job, failing at a given record, and returns how often each function ran."""
    write("job.py", JOB)
    write("helper.py", "def weight():\n    return 1")
    for word in "abcd":
        write(f"in/{word}", f"{word}\n")

    def attempt(*options, failing=None, workers=1, env=None):
        for path in [*tmp_path.glob("fail-*"), *tmp_path.glob("log")]:
            path.unlink()
        if failing:
            write(f"fail-{failing}", "")
        arguments = "run", "job.py", "in", "-o", "out", "--split-size", 2, "--tmp", "tmp"
        finished = cli(
            *arguments, "--workers", workers, *options, cwd=tmp_path, status=bool(failing), env=env
        )
        assert failing or b"lines                                  4" in finished.stderr
        return Counter((tmp_path / "log").read_text().split())

    return attempt


def output(tmp_path):
    return parts(tmp_path / "out")["part-r-00000"].decode().split()


def test_only_unfinished_work_is_redone_at_any_worker_count(attempt, tmp_path):
    assert attempt("--resume", failing="map-c") == {"map": 3}
    assert attempt("--resume", failing="scale-a", workers=2) == {"map": 2, "reduce": 4, "scale": 1}
    assert attempt("--resume", workers=3) == {"scale": 4}
    assert output(tmp_path) == list("a1b1c1d1")
    assert os.listdir(tmp_path / "tmp") == []


def test_without_resume_nothing_is_kept(attempt, tmp_path):
    attempt(failing="scale-a")
    assert os.listdir(tmp_path / "tmp") == []


@pytest.mark.parametrize(
    ("name", "content", "maps", "expected"),
    [
        ("in/b", "a\n", 1, "a2c1d1"),
        (
            "helper.py",
            "def weight():\n    return 22",
            4,
            ["a", "22", "b", "22", "c", "22", "d", "22"],
        ),
        ("job.py", JOB.replace('"z"', '"c"'), 4, "a1b1d1"),
        ("job.py", JOB.replace("sum(counts)", "sum(counts) + 1"), 0, "a2b2c2d2"),
    ],
)
def test_changed_input_or_code_is_redone(attempt, write, tmp_path, name, content, maps, expected):
    attempt("--resume", failing="scale-a")
    write(name, content)
    assert attempt("--resume")["map"] == maps
    assert output(tmp_path) == list(expected)


def test_changed_settings_are_redone(attempt, tmp_path):
    attempt("--resume", failing="scale-d")
    attempt("--resume", "-D", "scale=3")
    assert output(tmp_path) == list("a3b3c3d3")


def test_a_changed_variable_is_redone_where_it_was_read(attempt, tmp_path):
    attempt("--resume", failing="scale-d")
    assert attempt("--resume", env={"TIMES": "4", "UNREAD": "x"})["scale"] == 4
    assert output(tmp_path) == list("a4b4c4d4")


def test_kept_work_that_others_could_write_is_not_loaded(attempt, tmp_path):
    attempt("--resume", failing="map-c")
    next((tmp_path / "tmp").iterdir()).chmod(0o777)
    arguments = "run", "job.py", "in", "-o", "out", "--tmp", "tmp", "--resume"
    assert b"others can write" in cli(*arguments, cwd=tmp_path, status=1).stderr


def test_another_time_zone_is_redone(attempt):
    attempt("--resume", failing="scale-d", env={"TZ": "UTC"})
    assert attempt("--resume", env={"TZ": "XYZ-3"})["map"] == 4


@pytest.mark.parametrize(("change", "expected"), [("", "old"), ("script", "new"), ("env", "set")])
def test_a_command_is_run_again_if_it_could_differ(change, expected, write, tmp_path):
    def attempt(**options):
        commands = "-mapper", "sh -c 'cat|tag'", "-reducer", "gate", "--resume", "--tmp", "tmp"
        environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", **options.pop("env", {})}
        arguments = "streaming", "-input", "in", "-output", "out", *commands
        return cli(*arguments, cwd=tmp_path, env=environment, **options).stderr

    write("in", "a\n")
    write("bin/tag", "#!/bin/sh\necho ${TAG:-old}").chmod(0o755)
    write("bin/gate", "#!/bin/sh\ntest -e open && cat").chmod(0o755)
    attempt(status=1)
    write("open", "")
    if change == "script":
        write("bin/tag", "#!/bin/sh\necho new")
    summary = attempt(env={"TAG": "set"} if change == "env" else {})
    assert (b"resumed" in summary) == (not change)
    assert parts(tmp_path / "out") == {"part-00000": f"{expected}\t\n".encode()}
