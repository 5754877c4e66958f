import os

import pytest

from fastmr import JobError, UsageError

LARGE = "a line of some length\n" * 100_000
SHORT_TIMEOUT = "-Dmapreduce.task.timeout=300"


@pytest.mark.parametrize("role", ["-mapper", "-combiner", "-reducer"])
@pytest.mark.parametrize(
    "command, message",
    [
        ("sh -c 'echo why >&2; exit 3'", "exited with status 3; it wrote:\n  why"),
        ("sh -c 'cat; kill -9 $$'", "died of signal 9"),
        ("head -1", "exited before it had read its input"),
        ("no-such-program", "no-such-program is not among the job's files or on PATH"),
    ],
)
def test_a_failed_command_fails_the_job(stream, role, command, message):
    with pytest.raises(JobError, match=message):
        stream(LARGE, "-mapper", "cat", role, command)
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    "text, command",
    [
        (LARGE, "sleep 60"),
        ("", "sleep 60"),
        ("", "sh -c 'exec sleep 60 >&- 2>&-'"),
        ("", "sh -c 'exec yes >&2'"),
    ],
    ids=["unread", "silent", "closed", "flooding"],
)
def test_a_hung_command_times_out(stream, text, command):
    with pytest.raises(JobError, match=r"made no progress for 0\.3 s"):
        stream(text, SHORT_TIMEOUT, "-mapper", command)


def test_status_lines_keep_a_command_alive(stream):
    slow = (
        "sh -c 'for i in 1 2 3 4 5 6 7 8 9; do echo reporter:status:$i >&2; sleep 0.2; done; cat'"
    )
    assert stream("a\n", "-Dmapreduce.task.timeout=1500", "-mapper", slow) == {
        "part-00000": b"a\t\n"
    }


def test_only_the_end_of_a_flood_is_shown(stream):
    with pytest.raises(JobError, match=r"\(499,980 earlier lines\)\n  499981\n(.*\n){18}  500000$"):
        stream(LARGE, "-mapper", "sh -c 'seq 500000 >&2; exit 1'", "--workers", 1)


def test_a_little_unread_input_is_no_failure(stream):
    assert stream("b\na\n", "-mapper", "cat", "-reducer", "head -1") == {"part-00000": b"a\t\n"}


def test_exit_status_may_be_ignored(stream):
    options = ["-Dstream.non.zero.exit.is.failure=false", "-mapper", "grep z"]
    assert stream("a\n", *options) == {"part-00000": b""}


def test_a_script_without_an_interpreter_gets_no_shell(stream, write):
    write("plain.sh", "echo hello\n").chmod(0o755)
    with pytest.raises(JobError, match="a script needs a first line"):
        stream("a\n", "-mapper", "plain.sh")


@pytest.mark.parametrize(
    "line, shown", [("Median:a\t1", "FUNCTION:id"), ("LongValueSum:a\tx", "'x'")]
)
def test_bad_aggregates(stream, line, shown):
    with pytest.raises(JobError, match=shown):
        stream(line, "-mapper", "cat", "-reducer", "aggregate")


@pytest.mark.parametrize(
    "options, name",
    [
        (["-mapper", "com.example.MyMapper"], "com.example.MyMapper"),
        (["-reducer", "org.apache.hadoop.mapred.lib.LongSumReducer"], "LongSumReducer"),
        (["-inputformat", "com.example.TextInputFormat"], "com.example.TextInputFormat"),
        (["-outputformat", "MapFileOutputFormat"], "MapFileOutputFormat"),
        (["-partitioner", "com.example.Mine"], "com.example.Mine"),
        (["-Dmapreduce.job.output.key.comparator.class=a.B"], "a.B"),
        (["-Dstream.map.output=typedbytes"], "stream.map.output=typedbytes"),
        (["-inputreader", "StreamXmlRecord"], "-inputreader"),
        (["-mapper", "org.apache.hadoop.mapred.lib.IdentityMapper"], "use -mapper cat"),
        (["-mapper", "awk '{"], "closing quote"),
        (["-Dstream.num.map.output.key.fields=two"], "should be an integer"),
        (
            [
                "-partitioner",
                "KeyFieldBasedPartitioner",
                "-Dmapred.text.key.partitioner.options=-k0",
            ],
            "-k0",
        ),
        (["--encoding", "utf-16"], "--encoding"),
    ],
)
def test_refusals(stream, options, name):
    with pytest.raises(UsageError, match=name):
        stream("a\n", "-mapper", "cat", *options)
