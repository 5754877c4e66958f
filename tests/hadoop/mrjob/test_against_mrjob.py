"""The same scripts, under `fastmr mrjob` and under mrjob itself."""

import sys
from pathlib import Path

import pytest

from tests.support import cli, parts, run

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture
def inputs(write):
    first = write("in/a.txt", 'one fish\ttwo "fish"\n\nred fish\r\ncafé 😀 10 9\n')
    return [first, write("in/b.txt", b"caf\xe9 fish\tand\tchips\nlast line")]


def agree(script, *arguments, ours=(), runner="inline"):
    """The order of mrjob's lines depends on how many parts it makes."""
    theirs = run(sys.executable, SCRIPTS / script, "--no-conf", "-q", "-r", runner, *arguments)
    lines = cli("mrjob", *ours, SCRIPTS / script, *arguments).stdout.splitlines()
    assert sorted(lines) == sorted(theirs.stdout.splitlines())
    assert lines


@pytest.mark.parametrize("ours", [[], ["--reducers", 3, "--split-size", 16]])
def test_every_method(inputs, ours):
    agree("words.py", *inputs, ours=ours)


def test_json_round_trip(inputs):
    agree("round_trip.py", *inputs)


@pytest.mark.parametrize(
    "read, inside, out, options",
    [
        ("Raw", "JSON", "Pickle", ["--sorted"]),
        ("Bytes", "Repr", "JSONValue", ["--sorted"]),
        ("BytesValue", "Pickle", "Raw", []),
        ("TextValue", "Text", "Repr", []),
        ("RawValue", "Comma", "RawValue", ["--sorted"]),
        ("RawValue", "JSONValue", "JSON", []),
    ],
)
def test_protocols(inputs, read, inside, out, options):
    agree("protocols.py", "--read", read, "--inside", inside, "--write", out, *options, *inputs)


def test_files_options_and_settings(inputs, write):
    files = ["--stop", write("stop.txt", "the\n")]
    files += ["--extra", write("x/e.txt", "x\n"), "--extra", write("y/e.txt", "y\n")]
    options = ["--workers", "many", "-D", "my.size=2", "--cmdenv", "COLOUR=sea green"]
    agree("surroundings.py", *files, *options, *inputs)


def test_each_mapper_has_fresh_globals_and_pickles_its_classes(inputs):
    agree("pickled.py", *inputs, ours=["--workers", 1], runner="local")


def test_an_iterative_driver(inputs, tmp_path):
    theirs = run(sys.executable, SCRIPTS / "driver.py", "--no-conf", tmp_path / "theirs")
    assert cli("mrjob", SCRIPTS / "driver.py", tmp_path / "ours").stdout == theirs.stdout
    assert list(parts(tmp_path / "ours/1")) == ["part-00000"]


def test_plain_sums(inputs):
    agree("sums.py", *inputs)
