"""The forms that a job may take."""

import dataclasses
import io
import math
import os
import sys
import threading

import pytest

import fastmr
from tests.support import cold, parts, run

WORDS = fastmr.Records(enumerate(["a b", "b c", "c c"]))
COUNTS = [("a", 1), ("b", 2), ("c", 3)]
NUMBERS = fastmr.Records([(number, number) for number in range(2000)])


def words(offset, line):
    for word in line.split():
        yield word, 1


def written_words(offset, line, context):
    for word in line.split():
        context.write(word, 1)


class Words(fastmr.Mapper):
    def map(self, offset, line, context):
        return [(word, 1) for word in line.split()]


class Total(fastmr.Reducer):
    def reduce(self, word, counts, context):
        context.write(word, sum(counts))


@pytest.mark.parametrize(
    "mapper", [words, written_words, Words, Words(), lambda at, line, n=1: words(at, line * n)]
)
@pytest.mark.parametrize("reducer", [Total, Total(), fastmr.Sum, lambda k, ones: (k, sum(ones))])
def test_forms_of_mapper_and_reducer(mapper, reducer):
    assert list(fastmr.Job(mapper, reducer, combiner=reducer).run(WORDS)) == COUNTS


@pytest.mark.parametrize(
    "result", ["ab", ["ab"], [["a", 1]], [(1, 2, 3)], (1, 2, 3), {"a": 1}, 5, ((1, 2), (3, 4))]
)
def test_anything_but_pairs_is_an_error(result):
    with pytest.raises(fastmr.RecordError, match=r"<records>:1: (.|\n)*(tuple|pair)"):
        fastmr.Job(lambda key, value: result).run(WORDS, workers=1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"mapper": lambda line: None},
        {"mapper": Total},
        {"reducer": 5},
        {"reducers": -1},
        {"reducers": 1.5},
        {"sort_values": "yes"},
        {"partitioner": "hash"},
        {"input_format": "text"},
    ],
)
def test_a_wrong_description_is_refused_at_once(arguments):
    with pytest.raises(fastmr.UsageError):
        fastmr.Job(**arguments)


def test_equal_keys_are_one_and_come_back_as_first_written():
    keys = [1.0, 10, math.nan, 1, True, 9, -math.nan, "a", None, (1,), b"a"]
    records = fastmr.Records([(key, 1) for key in keys])
    expected = [("a", 1), (b"a", 1), (None, 1), ((1,), 1), (1.0, 3), (9, 1), (10, 1), (math.nan, 2)]
    for reducer in (fastmr.Sum(), Total):
        for split_size in (None, 100):
            result = fastmr.Job(reducer=reducer).run(records, split_size=split_size)
            assert repr(list(result)) == repr(expected)


def test_values_are_copied_when_written_and_can_be_iterated_twice():
    def mapper(key, value):
        reused = []
        for number in range(3):
            reused.append(number)
            yield "k", reused

    def reducer(key, values):
        for value in values:
            value.clear()
        yield len(values), values

    result = fastmr.Job(mapper, reducer).run(fastmr.Records({0: 0}))
    assert list(result) == [(3, [[0], [0, 1], [0, 1, 2]])]


def test_local_classes_travel_through_a_chain_and_into_another_job():
    @dataclasses.dataclass
    class Box:
        content: int

    def boxes(key, value):
        yield value % 2, Box(value)

    first = fastmr.Job(boxes).then(fastmr.Job(descending=True)).run(NUMBERS)
    assert next(iter(first)) == (1, Box(1))
    assert [counters["MAP_INPUT_RECORDS"] for counters in first.step_counters] == [2000, 2000]
    second = cold(fastmr.Job(lambda key, box: (key, box.content), fastmr.Sum()).run, first)
    assert dict(second) == {0: sum(range(0, 2000, 2)), 1: sum(range(1, 2000, 2))}


def test_the_combiner_sees_every_record_and_may_not_change_its_key():
    def drop_b(word, ones):
        return [] if word == "b" else [(word, sum(ones))]

    assert dict(fastmr.Job(words, fastmr.Sum(), combiner=drop_b).run(WORDS)) == {"a": 1, "c": 3}
    assert len(list(fastmr.Job(words, combiner=drop_b, reducers=0).run(WORDS))) == 6
    with pytest.raises(fastmr.JobError, match="may not change the key, but wrote 'A' for 'a'"):
        fastmr.Job(words, combiner=lambda word, ones: (word.upper(), 1)).run(WORDS, workers=1)


@pytest.mark.parametrize("part", [2, -1, "0", 0.0])
def test_a_part_that_does_not_exist_is_an_error(part):
    with pytest.raises(fastmr.JobError, match="partitioner"):
        fastmr.Job(partitioner=lambda key, value, reducers: part, reducers=2).run(WORDS)


def test_total_order_parts_are_balanced(tmp_path):
    job = fastmr.Job(lambda *pair: pair, partitioner=fastmr.TotalOrderPartitioner(), reducers=4)
    job.run(NUMBERS, tmp_path / "out")
    lines = [part.splitlines() for part in parts(tmp_path / "out").values()]
    assert [line for part in lines for line in part] == [b"%d\t%d" % (n, n) for n in range(2000)]
    assert all(400 < len(part) < 600 for part in lines)


def test_a_map_only_job_keeps_input_order(tmp_path):
    fastmr.Job(lambda key, value: (-key, None), reducers=0).run(NUMBERS, tmp_path / "out")
    files = parts(tmp_path / "out")
    assert list(files) == [f"part-m-{number:05}" for number in range(len(files))]
    assert b"".join(files.values()) == b"".join(b"%d\n" % -number for number in range(2000))


def test_no_input_still_gives_parts_with_setup_and_cleanup(tmp_path):
    class Framed(fastmr.Reducer):
        def setup(self, context):
            yield "start", context.task.number

        def cleanup(self, context):
            context.write("end", None)

    (tmp_path / "in").mkdir()
    fastmr.Job(reducer=Framed, reducers=2).run(tmp_path / "in", tmp_path / "out")
    assert list(parts(tmp_path / "out").values()) == [b"start\t0\nend\n", b"start\t1\nend\n"]


def test_conf_and_counters():
    def mapper(key, line, context):
        conf = context.conf
        context.count("lines")
        context.count("size", conf.get_int("n"))
        yield key, (conf.get_bool("on"), conf.get_list("list"), conf.get_float("missing", 0.5))

    conf = {"n": " 0x10", "on": "FALSE", "list": "a, b,"}
    result = fastmr.Job(mapper, conf=conf).run(WORDS)
    assert dict(result)[0] == (False, ["a", "b"], 0.5)
    assert (result.counters["lines"], result.counters["size"]) == (3, 48)
    with pytest.raises(fastmr.JobError, match="on should be true or false, not 'ture'"):
        fastmr.Job(mapper, conf=conf | {"on": "ture"}).run(WORDS)


def test_each_input_may_have_its_own_format_and_mapper(write):
    names = fastmr.Input(write("names", "1=Ann\n2=Bo"), fastmr.KeyValueTextInputFormat("="))
    orders = fastmr.Input(
        write("orders", "tea 2"), mapper=lambda _, line: tuple(line.split()[::-1])
    )
    job = fastmr.Job(reducer=lambda key, values: (key, list(values)))
    assert dict(job.run([names, orders])) == {"1": ["Ann"], "2": ["Bo", "tea"]}


def test_users_own_formats(write, tmp_path):
    class Named(fastmr.TextInputFormat):
        def read(self, split):
            return ((os.path.basename(split.path), line) for _, line in super().read(split))

    class Table(fastmr.TextOutputFormat):
        extension = ".csv"

        def writer(self, stream):
            stream.write(b"file,line\n")
            return Rows(stream)

    class Rows:
        def __init__(self, stream):
            self.stream = stream

        def write(self, key, value):
            self.stream.write(f"{key},{value}\n".encode())

        def close(self):
            self.stream.write(b"end")

    inputs = [write("a", "1\n2\n"), write("b", "3")]
    job = fastmr.Job(input_format=Named(), output_format=Table())
    job.run(inputs, tmp_path / "out", split_size=2, workers=2)
    assert parts(tmp_path / "out") == {"part-r-00000.csv": b"file,line\na,1\na,2\nb,3\nend"}


def test_named_outputs(tmp_path):
    def mapper(key, value, context):
        if value % 1000 == 0:
            context.write_to("round", key, None)
        yield key, value

    def reducer(key, values, context):
        context.write_to("odd" if key % 2 else "even", key, None)

    job = fastmr.Job(mapper, reducer)
    job.run(NUMBERS, tmp_path / "out", workers=2)
    files = parts(tmp_path / "out")
    assert files["odd-r-00000"] == b"".join(b"%d\n" % number for number in range(1, 2000, 2))
    assert b"".join(data for name, data in files.items() if "round-m-" in name) == b"0\n1000\n"
    chained = job.then(fastmr.Job()).run(NUMBERS)
    assert (list(chained), list(chained.named("round"))) == ([], [(0, None), (1000, None)])
    with pytest.raises(fastmr.JobError, match="need an output folder"):
        job.run(NUMBERS, io.BytesIO())


@pytest.mark.parametrize("name", ["../up", "_hidden", "", "part", "a.b", 5])
def test_a_named_output_stays_a_plain_name(name):
    with pytest.raises(fastmr.JobError, match="cannot name an output"):
        fastmr.Job(lambda k, v, context: context.write_to(name, k, v)).run(WORDS)


def test_limit_reads_the_first_records(write):
    inputs = [write("a", "1\n2\n"), write("b", b"3\n4\n\xff")]
    assert [line for _, line in fastmr.Job(reducers=0).run(inputs, limit=3)] == ["1", "2", "3"]
    assert dict(fastmr.wordcount(inputs, limit=1)) == {"1": 1}


def test_files_are_in_the_tasks_folder(write, monkeypatch, tmp_path):
    def mapper(offset, line):
        from helper import SUFFIX

        with open("stop") as file:
            yield line, file.read() + SUFFIX

    monkeypatch.chdir(tmp_path)
    files = {"stop": write("lists/en.txt", "the"), "helper.py": write("lib/h.py", "SUFFIX = '!'")}
    assert dict(cold(fastmr.Job(mapper).run, write("in", "a").name, files=files)) == {"a": "the!"}


def test_a_session_keeps_its_workers_and_a_plain_run_does_not():
    job = fastmr.Job(lambda key, value: (os.getpid(), hash("seeded")))

    def workers():
        return dict(job.run(WORDS, workers=1))

    with fastmr.Session():
        assert workers() == workers()
    first, second = cold(workers), cold(workers)
    assert first.keys() != second.keys()
    assert list(first.values()) == list(second.values())
    assert not any(os.path.exists(f"/proc/{pid}") for pid in first | second)


def test_what_cannot_be_sent_to_workers_is_explained():
    lock = threading.Lock()
    with pytest.raises(fastmr.UsageError, match=r"cannot be sent to its workers.*setup"):
        fastmr.Job(lambda key, value: (key, lock.locked())).run(WORDS)


SCRIPT = """
import collections, functools, fastmr
Pair = collections.namedtuple("Pair", "a b")
@functools.cache
def double(n):
    return n and 2 + double(n - 1)
job = fastmr.Job(lambda k, v: [(Pair(k, 0), Pair(v, double(v)))], lambda k, vs: [(k.a, *vs)])
print(list(job.run(fastmr.Records({1: 2}))))
"""


@pytest.mark.parametrize("way", ["-c", "script", "stdin"])
def test_jobs_need_no_module_and_no_main_guard(way, write):
    arguments = {"-c": ["-c", SCRIPT], "script": [write("job.py", SCRIPT)], "stdin": ["-"]}[way]
    finished = run(sys.executable, *arguments, stdin=SCRIPT.encode())
    assert finished.stdout == b"[(1, Pair(a=2, b=4))]\n"


def test_jobs_run_in_a_notebook():
    shell = "import sys, IPython; IPython.InteractiveShell().run_cell(sys.argv[1]).raise_error()"
    assert run(sys.executable, "-c", shell, SCRIPT).stdout == b"[(1, Pair(a=2, b=4))]\n"
