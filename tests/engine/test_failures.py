import os
import signal
import sys

import pytest

import fastmr
from tests.support import parts

NUMBERS = fastmr.Records([(number, 1) for number in range(1000)])


def parse(offset, line, context):
    context.write("lines", 1)
    context.write_to("seen", line, None)
    yield "total", int(line)


@pytest.mark.parametrize("split_size", [None, 7])
def test_a_mappers_error_has_file_line_record_and_traceback(split_size, write):
    path = write("in.txt", "1\r\n" * 40 + "oops\n2\n")
    with pytest.raises(fastmr.RecordError) as caught:
        fastmr.Job(parse).run(path, split_size=split_size)
    assert (caught.value.path, caught.value.line) == (str(path), 41)
    first, _, frame, source, *_, last = str(caught.value).splitlines()
    assert first == f"{path}:41: the mapper failed on 'oops'"
    assert frame.endswith("in parse")
    assert "int(line)" in source
    assert last.startswith("ValueError: invalid literal")


@pytest.mark.parametrize("role", ["reducer", "combiner"])
def test_a_reducers_error_has_the_key(role):
    job = fastmr.Job(**{role: lambda key, values: (key, 1 / (key - 7))}, reducers=2)
    with pytest.raises(fastmr.JobError, match=f"(?s){role} failed on key 7\n.*ZeroDivisionError"):
        job.run(NUMBERS)


def test_cleanup_runs_after_a_failure(tmp_path):
    class Failing(fastmr.Mapper):
        def map(self, key, value, context):
            raise KeyError("first")

        def cleanup(self, context):
            (tmp_path / "cleaned").touch()
            raise KeyError("second")

    with pytest.raises(fastmr.RecordError, match="first"):
        fastmr.Job(Failing).run(NUMBERS, workers=1)
    assert (tmp_path / "cleaned").exists()


@pytest.mark.parametrize("split_size", [None, 3])
def test_bad_records_are_skipped_whole_counted_and_listed(split_size, write):
    path = write("in.txt", b"1\nx\n2\n\xff\n4\ny")
    job = fastmr.Job(parse, fastmr.Sum())
    result = job.run(path, max_bad_records=3, split_size=split_size)
    assert dict(result) == {"lines": 3, "total": 7}
    assert [line for line, _ in result.named("seen")] == ["1", "2", "4"]
    assert [error.line for error in result.bad_records] == [2, 4, 6]
    assert (result.counters["BAD_RECORDS"], result.counters["MAP_INPUT_RECORDS"]) == (3, 6)
    with pytest.raises(fastmr.RecordError, match="more than the 2 that max_bad_records allows"):
        job.run(path, max_bad_records=2, split_size=split_size)


def test_the_users_own_except_cannot_swallow_a_failure_of_the_engine():
    def mapper(key, value, context):
        try:  # noqa: SIM105
            context.write("k", "text" if key == 5 else 1)
        except Exception:
            pass

    with pytest.raises(fastmr.JobError, match="expected a number"):
        fastmr.Job(mapper, fastmr.Sum()).run(NUMBERS, workers=1, max_bad_records=10)


def test_a_write_that_failed_leaves_nothing_behind():
    def mapper(key, value, context):
        try:
            context.write(("half", ["bad"]), 1)
        except TypeError:
            context.write("good", 1)

    assert dict(fastmr.Job(mapper, fastmr.Sum()).run(NUMBERS)) == {"good": 1000}


def test_a_killed_worker_is_retried_with_exact_output_and_counters(tmp_path):
    folder = str(tmp_path)

    def die_once(role, key):
        if key == 700 and not os.path.exists(f"{folder}/{role}"):
            os.mkdir(f"{folder}/{role}")
            os.kill(os.getpid(), signal.SIGKILL)

    def mapper(key, value, context):
        context.count("mapped")
        die_once("map", key)
        yield key, value

    def reducer(key, values, context):
        context.count("reduced")
        die_once("reduce", key)
        yield key, sum(values)

    result = fastmr.Job(mapper, reducer).run(NUMBERS, tmp_path / "out", workers=2)
    assert parts(tmp_path / "out") == {
        "part-r-00000": b"".join(b"%d\t1\n" % n for n in range(1000))
    }
    assert result.counters["mapped"] == result.counters["reduced"] == 1000
    assert sorted(os.listdir(tmp_path)) == ["map", "out", "reduce"]


@pytest.mark.parametrize(
    ("death", "message"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGSEGV), "killed by SIGSEGV in the map of .*in.txt"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL in the map of .*in.txt"),
        (lambda: os._exit(0), "exited with status 0"),
        (lambda: sys.exit(3), "SystemExit: 3"),
    ],
)
def test_a_mapper_that_always_dies_ends_the_job(death, message, write):
    with pytest.raises(fastmr.JobError, match=message):
        fastmr.Job(lambda offset, line: death()).run(write("in.txt", "a"))
