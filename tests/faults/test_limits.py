"""Past a stated limit, a job is refused within a cap on memory and processor time."""

import resource

import pytest

import fastmr
from tests.support import cli, parts

pytestmark = pytest.mark.memory
ONE = fastmr.Records({0: 0})


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.fixture(scope="module")
def endless_line(tmp_path_factory):
    path = tmp_path_factory.mktemp("endless") / "in"
    with open(path, "wb") as file:
        file.truncate(1 << 30)  # zeros, which take no room on the disk
    return path


@pytest.mark.parametrize(
    "command", [["wordcount"], ["index"], ["sort"], ["average"], ["kmeans", "-k2"], ["run", "j.py"]]
)
def test_a_gigabyte_with_no_line_break(command, endless_line, write, tmp_path):
    write("j.py", "import fastmr\njob = fastmr.Job()")
    finished = cli(*command, endless_line, status=1, preexec_fn=capped, cwd=tmp_path)
    assert b"/in:1: " in finished.stderr
    assert len(finished.stderr) < 1000


def test_a_record_that_is_too_large():
    with pytest.raises(fastmr.JobError, match="over the limit of 256 MiB"):
        fastmr.Job(lambda key, value: (key, bytes(257 << 20))).run(ONE)


def test_too_many_counters():
    def mapper(key, value, context):
        for number in range(10**9):
            context.count(str(number))

    with pytest.raises(fastmr.JobError, match="at most 10,000 counters"):
        fastmr.Job(mapper).run(ONE)


def test_too_many_named_outputs():
    def mapper(key, value, context):
        for number in range(10**9):
            context.write_to(f"n{number}", key, value)

    with pytest.raises(fastmr.JobError, match="at most 200 named outputs"):
        fastmr.Job(mapper).run(ONE)


def test_too_many_reducers():
    with pytest.raises(fastmr.UsageError, match="at most 100,000 reducers"):
        fastmr.Job(reducers=10**9)


def test_keys_that_all_collide_in_hadoops_hash(write, tmp_path):
    words = [f"{number:017b}".replace("0", "Aa").replace("1", "BB") for number in range(1 << 17)]
    path = write("in", "\n".join(reversed(words)))
    cli("wordcount", path, "--reducers", 2, "-o", tmp_path / "out", preexec_fn=capped)
    assert sorted(parts(tmp_path / "out").values()) == [b"", "\t1\n".join([*words, ""]).encode()]
