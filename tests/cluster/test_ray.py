import os
import random
import shutil
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import fastmr
from fastmr.counters import ENGINE_COUNTERS
from tests.interop.servers import BUCKET, s3_server
from tests.support import ROOT, cli, parts, run

pytestmark = pytest.mark.usefixtures("cluster")
MAY_VARY = {name for name in ENGINE_COUNTERS if "COMBINE" in name or "SPILL" in name}
MAY_VARY |= {"MAP_OUTPUT_MATERIALIZED_BYTES", "REDUCE_INPUT_RECORDS"}


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("prose")
    for name in "abc":
        lines = (f"w{int(rng.paretovariate(0.3))} {rng.randrange(100)}\n" for _ in range(20_000))
        (folder / name).write_text("".join(lines))
    return folder


def exact(counters):
    return {name: count for name, count in counters.items() if name not in MAY_VARY}


def on_both(start, tmp_path, **options):
    """Runs `start(output, **options)` here and on the cluster, which must agree."""
    local = start(tmp_path / "local")
    remote = start(tmp_path / "ray", executor="ray", **options)
    assert parts(tmp_path / "ray") == parts(tmp_path / "local") != {}
    assert exact(remote.counters) == exact(local.counters)
    return remote


def pairs(offset, line, context):
    word, number = line.split()
    context.count("lines")
    yield word, int(number)


def in_order(word, numbers, context):
    context.write_to("sizes", word, len(numbers))
    yield word, list(numbers)[::50]


class Ranks(fastmr.Reducer):
    rank = 0

    def reduce(self, word, numbers, context):
        self.rank += 1
        yield word, self.rank


@pytest.mark.parametrize(
    "job",
    [
        fastmr.Job(pairs, in_order, reducers=2),
        fastmr.Job(pairs, Ranks, reducers=3, descending=True, sort_values=True),
        fastmr.Job(pairs, fastmr.Mean()).then(fastmr.Job(lambda word, mean: (mean, hash(word)))),
    ],
)
def test_python_jobs(job, prose, tmp_path):
    result = on_both(lambda out, **more: job.run(prose, out, **more), tmp_path, split_size=40_000)
    assert len({task.worker for task in result.history.phases[0].tasks}) >= 3


@pytest.mark.parametrize("name", ["wordcount", "index", "average", "sort"])
def test_built_in_jobs(name, prose, tmp_path):
    on_both(lambda out, **more: getattr(fastmr, name)(prose, out, **more), tmp_path, memory="24M")


def test_a_hot_line_is_sorted_on_many_nodes(write, tmp_path):
    path = write("in", "".join(f"{n % 10 // 8} {n}\n" for n in range(100_000)))
    on_both(
        lambda out, **more: fastmr.sort(path, out, keys="1,1", **more), tmp_path, split_size=9999
    )


def test_kmeans_keeps_its_blocks_on_their_nodes(tmp_path):
    np.savetxt(path := tmp_path / "points.csv", np.random.default_rng(0).random((40_000, 3)))
    result = on_both(
        lambda out, **more: fastmr.kmeans(path, 5, max_iter=9, output=out, **more), tmp_path
    )
    seats = [task for _, tasks in result.history.phases for task in tasks if "share" in task.name]
    assert len(seats) > 27
    assert len({(task.name, task.worker) for task in seats}) == 3


def test_matmul(tmp_path):
    rng = np.random.default_rng(0)
    for name in "ab":
        np.savetxt(tmp_path / name, rng.integers(1, 400, (5000, 3)), "%d")
    on_both(
        lambda out, **more: fastmr.matmul(tmp_path / "a", tmp_path / "b", out, **more), tmp_path
    )


def test_records_and_results_in_memory_with_a_local_class():
    @dataclass
    class Box:
        content: int

    records = fastmr.Records((number, Box(number)) for number in range(1000))
    first = fastmr.Job(descending=True).run(records, executor="ray")
    second = fastmr.Job(lambda key, box: (key % 2, box)).run(first, executor="ray")
    assert list(second)[:2] == [(0, Box(998)), (0, Box(996))]


def test_transfers_do_not_grow_with_the_map_tasks(prose, tmp_path):
    result = fastmr.Job(pairs).run(prose, tmp_path / "out", executor="ray", split_size=8000)
    tasks = {span.name: len(tasks) for span, tasks in result.history.phases}
    assert tasks["map"] > 50
    assert tasks["gather"] < 15  # one for each node, and a few for tasks that moved


def test_code_and_files_travel_from_where_only_the_driver_sees_them(cluster, prose):
    private = cluster.private
    (private / "early.py").write_text("def size(line):\n    return len(line)")
    (private / "late.py").write_text("FACTOR = 2")
    (private / "word.txt").write_text("all")
    (private / "job.py").write_text(
        "import early, fastmr\n"
        "def mapper(offset, line):\n"
        "    import late\n"
        "    yield open('word.txt').read(), late.FACTOR * early.size(line)\n"
        "job = fastmr.Job(mapper, fastmr.Sum())"
    )
    ray = "--executor", "ray", "--address", cluster.cluster.address
    finished = cli("run", "job.py", "-", "-files", "word.txt", *ray, cwd=private, stdin=b"ab\nc")
    assert finished.stdout == b"all\t6\n"


def test_a_path_that_a_node_cannot_see_is_refused_before_any_work(cluster, prose, tmp_path):
    (cluster.private / "in").write_text("a")
    job = fastmr.Job(lambda offset, line: (tmp_path / "worked").touch())
    with pytest.raises(fastmr.JobError, match=r"cannot see .*private/in\. .* all nodes share"):
        job.run(cluster.private / "in", executor="ray")
    with pytest.raises(fastmr.JobError, match=r"cannot see the output .*private/out\."):
        job.run(prose, cluster.private / "out", executor="ray")
    assert os.listdir(tmp_path) == []


def test_errors_look_as_they_do_locally(write):
    path, messages = write("in", "a 1\n" * 30 + "b\n"), []
    for executor in ("local", "ray"):
        with pytest.raises(fastmr.RecordError) as caught:
            fastmr.Job(pairs).run(path, executor=executor, split_size=20)
        lines = str(caught.value).splitlines()
        messages.append(lines[:2] + lines[3:])  # but for the folder that the code is in
    assert messages[0] == messages[1]
    with pytest.raises(fastmr.JobError, match="killed by SIGKILL in the map of"):
        fastmr.Job(lambda offset, line: os.kill(os.getpid(), 9)).run(path, executor="ray")


def test_the_users_connection_stays_open_and_no_scratch_is_left(cluster, prose, tmp_path):
    import ray

    fastmr.wordcount(prose, tmp_path / "out", executor="ray")
    assert ray.is_initialized()
    for name in cluster.alive:
        assert os.listdir(cluster.folder / name) == ["name"]


def test_without_a_cluster_the_error_says_how_to_start_one(tmp_path):
    nowhere = {"RAY_TMPDIR": str(tmp_path)}
    alone = "unshare", "--pid", "--fork", "--mount-proc"  # Ray also looks through the processes
    command = sys.executable, "-m", "fastmr", "wordcount", "-", "--executor", "ray"
    assert b"ray start --head" in run(*alone, *command, env=nowhere, status=1).stderr


@pytest.mark.parametrize("phase", ["map", "reduce", "second reduce"])
def test_a_node_is_killed(phase, cluster, prose, tmp_path):
    """The first task to get far into the phase names its node, and waits for its death."""
    private, marks = str(cluster.private), str(tmp_path)

    def ask_for_death():
        if os.path.exists(f"{private}/name") and not os.path.lexists(f"{marks}/victim"):
            try:
                os.symlink(Path(private, "name").read_text(), f"{marks}/victim")
            except FileExistsError:
                return
            time.sleep(600)

    def mapper(offset, line, context):
        if phase == "map" and offset > 100_000:
            ask_for_death()
        return pairs(offset, line, context)

    def reducer(word, numbers, context):
        if phase != "map":
            ask_for_death()
        context.count("words")
        yield word, list(numbers)[::50]

    def execute():
        while not os.path.lexists(f"{marks}/victim"):
            time.sleep(0.01)
        cluster.kill(os.readlink(f"{marks}/victim"))

    killer = threading.Thread(target=execute, daemon=True)
    killer.start()
    job = fastmr.Job(mapper, reducer, reducers=12)
    if phase == "second reduce":  # what it lost must be rebuilt from files that were discarded
        job = fastmr.Job(mapper).then(fastmr.Job(None, reducer, reducers=12))
    on_both(lambda out, **more: job.run(prose, out, **more), tmp_path, split_size=40_000)
    killer.join()
    assert len(cluster.alive) == 2
    cluster.add()


def test_streaming_and_mrjob(cluster, prose, tmp_path):
    ray = "--executor", "ray", "--address", cluster.cluster.address
    script = cluster.private / "first.awk"
    script.write_text('{ print $1 "\\t" 1 }')
    streaming = "streaming", "-files", script, "-input", prose, "-numReduceTasks", 2
    streaming += "-mapper", "awk -f first.awk", "-reducer", "uniq -c", "-output"
    mrjob = "mrjob", shutil.copy(ROOT / "examples/mrjob_top_words.py", cluster.private), prose, "-o"
    for number, command in enumerate([streaming, mrjob]):
        cli(*command, tmp_path / f"local{number}")
        cli(*command, tmp_path / f"ray{number}", *ray)
        assert parts(tmp_path / f"ray{number}") == parts(tmp_path / f"local{number}") != {}


def test_from_s3_to_s3(prose, tmp_path):
    with s3_server(tmp_path) as reach:
        conf = {
            "fs.s3a.endpoint": reach["AWS_ENDPOINT_URL"],
            "fs.s3a.access.key": reach["AWS_ACCESS_KEY_ID"],
            "fs.s3a.secret.key": reach["AWS_SECRET_ACCESS_KEY"],
        }
        cli("fs", "-put", prose, f"s3://{BUCKET}/in", env=reach)
        urls = f"s3://{BUCKET}/in", f"s3://{BUCKET}/out"
        result = fastmr.wordcount(*urls, reducers=3, conf=conf, executor="ray")
        assert {word: int(count) for word, count in result} == dict(fastmr.wordcount(prose))


def test_parquet_parts_are_given_one_schema(tmp_path):
    job = fastmr.Job(reducers=3, output_format=fastmr.ParquetOutputFormat())
    records = fastmr.Records([(0, 1), (1, 0.5)])
    result = on_both(lambda output, **options: job.run(records, output, **options), tmp_path)
    assert repr(list(result)) == "[(0, 1.0), (1, 0.5)]"
