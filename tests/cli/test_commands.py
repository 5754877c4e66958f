import json
import os
import pty
import subprocess
import termios

import pytest

from tests.support import ENVIRONMENT, FASTMR, cli, parts

JOB = """
import fastmr
print("loading")
def mapper(offset, line, context):
    print("mapping")
    context.count("seen")
    yield line, int(line[0]) * context.conf.get_int("times", 1)
job = fastmr.Job(mapper, lambda key, values: (key, sum(values)))
"""


def test_stdin_to_stdout_with_a_summary_on_stderr():
    finished = cli("wordcount", "-", "--lower", "--min-length", 2, stdin="É a Éa éA\nbb".encode())
    assert finished.stdout.decode() == "bb\t1\néa\t2\n"
    assert b"MAP_OUTPUT_RECORDS" in finished.stderr
    assert b"B/s" in finished.stderr
    assert cli("wordcount", "-", "--quiet", stdin=b"a").stderr == b""


def test_run_takes_settings_and_keeps_prints_off_stdout(write):
    job, data = write("job.py", JOB), write("in", b"2\xe9\n2\xe9")
    finished = cli("run", job, "-D", "times=3", data, "--encoding", "latin-1")
    assert finished.stdout.decode() == "2é\t12\n"
    assert all(word in finished.stderr for word in (b"loading", b"mapping", b"seen"))


def test_reducers_and_overwrite(write, tmp_path):
    arguments = "wordcount", write("in", "a b"), "-o", tmp_path / "out"
    assert cli(*arguments).stdout == b""
    assert b"already exists" in cli(*arguments, status=1).stderr
    cli(*arguments, "--overwrite", "--reducers", 2)
    assert list(parts(tmp_path / "out").values()) == [b"a\t1\n", b"b\t1\n"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "usage"),
        (["count"], 2, "unknown command"),
        (["wordcount"], 2, "required"),
        (["wordcount", "-", "--memory", "x"], 2, "such as 512M"),
        (["wordcount", "-", "--match", "("], 2, "regular expression"),
        (["run", "none.py", "-"], 2, "no job file"),
        (["wordcount", "no-such-file"], 1, "no input file matches no-such-file"),
        (["wordcount", "-"], 1, "<stdin>:2: byte 1 is not valid utf-8"),
    ],
)
def test_mistakes_get_a_message_and_a_status(arguments, status, message):
    finished = cli(*arguments, status=status, stdin=b"a\n\xff")
    assert message in finished.stderr.decode()
    assert b"Traceback" not in finished.stderr
    assert finished.stdout == b""


def test_skipped_records_are_listed_even_when_quiet(write):
    finished = cli("run", write("job.py", JOB), "-", "-q", "--max-bad-records", 1, stdin=b"1\nx")
    assert b"skipped <stdin>:2: the mapper failed on 'x': ValueError" in finished.stderr


def test_a_closed_pipe_is_quiet(write):
    path = write("in", " ".join(map(str, range(100_000))))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*FASTMR, "wordcount", path], env=ENVIRONMENT, **pipes) as process:
        assert process.stdout.readline() == b"0\t1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_long_work_shows_a_bar_on_a_terminal(write):
    job = write("job.py", "import fastmr, time\njob = fastmr.Job(lambda k, v: time.sleep(0.3))")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [*FASTMR, "run", job, write("in", "a\n" * 6), "--split-size", "2", "--workers", "1"]
    subprocess.run(command, env=ENVIRONMENT, stderr=terminal, check=True)
    assert b"%|" in os.read(screen, 1 << 16)


def test_report_trace_and_advice(write, tmp_path):
    job = write("job.py", JOB.replace('print("mapping")', ""))
    files = "--report", tmp_path / "report.json", "--trace", tmp_path / "trace.json"
    finished = cli("run", job, write("in", "1\n" * 150_000 + "2\n2\n"), *files)
    assert b"the key '1' has 100% of the reducer's input" in finished.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["counters"]["seen"] == 150_002
    assert report["heaviest_keys"] == [
        {"key": "'1'", "values": 150_000},
        {"key": "'2'", "values": 2},
    ]
    assert [phase["name"] for phase in report["phases"]] == ["map", "reduce"]
    assert report["spill_bytes"] > 150_000
    assert report["peak_memory"] > 1 << 20
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert len(spans) == sum(1 + len(phase["tasks"]) for phase in report["phases"])


def test_a_serial_reducer_is_pointed_out(write):
    slow = "class Slow(fastmr.Reducer):\n  def cleanup(self, context): time.sleep(0.6)"
    job = write("job.py", f"import fastmr, time\n{slow}\njob = fastmr.Job(reducer=Slow)")
    assert b"ask for more reducers" in cli("run", job, "-", "--workers", 2).stderr


def test_pdb_stops_in_the_users_frame(write):
    arguments = "run", write("job.py", JOB), write("in", "1\nbad line"), "--pdb"
    finished = cli(*arguments, stdin=b"p line.upper()\nquit\n", status=1)
    assert b"'BAD LINE'" in finished.stdout + finished.stderr


@pytest.mark.parametrize("command", [["wordcount"], ["fs", "-ls"]])
def test_a_command_starts_without_importing_colours(write, command):
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = cli(*command, write("in", "a"), env=timed).stderr
    assert b"argparse" in imports
    assert b"_colorize" not in imports
