import json
import sys

import pytest

import fastmr
from fastmr.bench.comparing import changes
from fastmr.bench.datasets import find_workloads
from fastmr.bench.measuring import measure
from fastmr.bench.report import Measurement, Settings
from fastmr.bench.timing import peak_memory, time_command
from fastmr.cli import bench
from tests.support import cli, parts, run

QUICK = ("--size", "50K", "--runs", "1")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """One run's JSON, its folder and what it printed."""
    folder = tmp_path_factory.mktemp("bench")
    (folder / "fastmr.py").write_text("raise SystemExit('the wrong fastmr')")
    command = [sys.executable, "-P", "-m", "fastmr", "bench", "wordcount", "sort", *QUICK]
    shown = run(*command, "--runs", "2", "--json", "old.json", "--tmp", ".", cwd=folder).stdout
    return json.loads((folder / "old.json").read_text()), folder, shown.decode()


def test_a_run_reports_each_workload_and_leaves_nothing(saved):
    report, folder, shown = saved
    assert list(report["workloads"]) == ["wordcount", "sort"]
    assert report["host"]["fastmr"] == fastmr.__version__
    assert report["host"]["cpu"] in shown
    for name, found in report["workloads"].items():
        assert found["input_bytes"] == pytest.approx(50 << 10, rel=0.2)
        assert len(found["seconds"]) == len(found["peak_memory"]) == 2
        assert f"\n{name} " in shown
    assert sorted(path.name for path in folder.iterdir()) == ["fastmr.py", "old.json"]


@pytest.mark.parametrize(("seconds", "status"), [(1e3, 0), (1e-6, 1)])
def test_compare_repeats_the_old_run_and_fails_on_a_regression(saved, write, seconds, status):
    then = {"input_bytes": 1, "seconds": [seconds], "peak_memory": [1e12]}
    old = write("old.json", json.dumps(saved[0] | {"workloads": {"sort": then}}))
    new, plot = old.with_name("new.json"), old.with_name("plot.svg")
    drawing = ("--plot", plot) if status else ()
    finished = cli("bench", "--compare", old, "--runs", 1, "--json", new, *drawing, status=status)
    assert json.loads(new.read_text())["settings"] == saved[0]["settings"]
    assert (b"sort (time)" in finished.stderr) == bool(status)
    assert not drawing or "before" in plot.read_text()


@pytest.mark.parametrize(
    ("before", "after", "is_regression"),
    [
        ([1.0, 1.05, 1.1], [1.2, 1.3, 1.4], True),
        ([1.0, 1.05, 1.3], [1.2, 1.3, 1.4], False),  # the runs overlap
        ([1.0, 1.01, 1.02], [1.05, 1.06, 1.07], False),  # within the tolerance
        ([0.02], [0.035], False),  # start-up's jitter
        ([2.0], [1.0], False),
    ],
)
def test_a_regression_is_beyond_the_noise(before, after, is_regression):
    old, new = (Measurement(1, runs, [4e8 * each for each in runs]) for runs in (before, after))
    assert [change.is_regression for change in changes(old, new, 0.1)] == [is_regression] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wordcont"], "no workload 'wordcont'"),
        (["--runs", "0"], "--runs"),
        (["--json", "absent/new.json"], "no folder absent"),
        (["--plot", "plot.doc"], ".png"),
        (["--compare", "fastmr.py"], "is not from"),
        (["--compare", "old.json", "--size", "1M"], "another --size"),
        (["--compare", "old.json", "index"], "no measurement of index"),
    ],
)
def test_mistakes_are_refused_before_any_run(saved, monkeypatch, arguments, message):
    monkeypatch.chdir(saved[1])
    with pytest.raises(fastmr.UsageError, match=message):
        bench.main(arguments)


def test_a_wrong_result_is_an_error(tmp_path):
    [words] = find_workloads(["wordcount"])
    wrong = words._replace(arguments=lambda inputs: ["wordcount", *inputs, "--min-length", "4"])
    with pytest.raises(fastmr.JobError, match="wrong"):
        measure(wrong, Settings(10_000, None, None), 1, tmp_path)


def test_a_failed_command_shows_why():
    with pytest.raises(fastmr.JobError, match="failed:\nno luck"):
        time_command([sys.executable, "-c", "raise SystemExit('no luck')"])


@pytest.mark.memory
def test_peak_memory_adds_up_all_processes(write):
    script = write(
        "hold.py",
        "import subprocess, sys, time\n"
        "held, depth = b'x' * 50_000_000, int(sys.argv[1])\n"
        "subprocess.run([sys.executable, __file__, str(depth - 1)]) if depth else time.sleep(1)\n",
    )
    assert 150e6 < peak_memory([sys.executable, str(script), "2"]) < 220e6


def test_gen_is_seeded_and_overwrites_nothing(tmp_path):
    def generate(name, seed, **options):
        cli("gen", "sort", "--size", "10K", "--seed", seed, "-o", tmp_path / name, **options)
        return parts(tmp_path / name)

    first = generate("a", 1)
    assert first == generate("b", 1) != generate("c", 2)
    assert generate("a", 2, status=1) == first
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]
