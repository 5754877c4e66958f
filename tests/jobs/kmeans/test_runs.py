import os
import signal

import numpy as np
import polars
import pytest

import fastmr
from fastmr.engine.tasks import Progress
from tests.jobs.kmeans import oracle
from tests.support import INTERPRETER_BYTES, parts, peak_memory

POINTS = oracle.blobs(400_000, 3, 6, spread=4)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Too large to run in the driver."""
    path = tmp_path_factory.mktemp("kmeans") / "points.npy"
    np.save(path, POINTS)
    return path


def test_output_bytes_do_not_depend_on_the_run(large, tmp_path):
    def output(name, points, **options):
        result = fastmr.kmeans(points, 9, max_iter=8, restarts=2, output=tmp_path / name, **options)
        assert np.array_equal(result.labels, oracle.nearest(POINTS, result.centroids))
        return parts(tmp_path / name), result.inertia

    expected = output("array", POINTS)
    assert output("one", large, workers=1, memory="8M") == expected
    assert output("three", large, workers=3, split_size="700K") == expected
    assert output("threads", np.asfortranarray(POINTS), workers=5, memory="40M") == expected
    centroids = np.loadtxt(tmp_path / "one/result.txt", delimiter=",")
    labels = b"".join(b"%d\n" % label for label in oracle.nearest(POINTS, centroids))
    assert expected[0]["labels.txt"] == labels


def own_process(rows):
    return os.getpid()


@pytest.mark.parametrize("phase", ["round 4", "inertia"])
def test_a_new_worker_rebuilds_the_labels_and_bounds(large, phase):
    with fastmr.Blocks(POINTS[:20_000], workers=2) as blocks:
        worker = blocks.map(own_process)[0]  # of the tests' own Session

    class Killer(Progress):
        def start(self, name, total):
            if name == phase:
                os.kill(worker, signal.SIGKILL)

    result = fastmr.kmeans(large, 9, max_iter=8, workers=2, progress=Killer())
    expected = fastmr.kmeans(POINTS, 9, max_iter=8)
    assert np.array_equal(result.centroids, expected.centroids)
    assert np.array_equal(result.labels, expected.labels)
    assert len({task.worker for each in result.history.phases for task in each.tasks}) == 3


@pytest.mark.memory
def test_ten_times_the_memory_budget(tmp_path):
    budget = 16 << 20
    points = np.tile(POINTS[:, :2], (27, 1))
    assert points.nbytes > 10 * budget
    np.save(tmp_path / "points.npy", points)
    options = ["-k", 5, "--max-iter", 3, "--labels", "--memory", budget, "-o", tmp_path / "out"]
    assert peak_memory("kmeans", tmp_path / "points.npy", *options) < INTERPRETER_BYTES + budget
    expected = fastmr.kmeans(points, 5, max_iter=3, labels=False).centroids
    assert np.array_equal(np.loadtxt(tmp_path / "out/result.txt", delimiter=","), expected)
    assert (tmp_path / "out/labels.txt").stat().st_size == 2 * len(points)


def test_predict_reads_points_as_the_fit_did(write):
    path = write("in.csv", "name,x,y\na,0,0\nb,0,2\nc,10,0\nd,10,2\n")
    result = fastmr.kmeans(path, init=[[0, 0], [9, 9]], columns="x,y", max_iter=5)
    assert dict(result) == {0: (0, 1), 1: (10, 1)}
    assert result.predict(write("more.csv", "y,x\n0,9\n0,5\n")).tolist() == [1, 0]
    assert result.predict([[9, 0], [5, 0]]).tolist() == [1, 0]
    assert result.predict(np.empty((0, 2))).tolist() == []
    with pytest.raises(fastmr.JobError, match="3 coordinates, and the centroids 2"):
        result.predict([[1, 2, 3]])


def test_named_columns_may_not_change_places(write):
    points, swapped = write("in.csv", "x,y\n0,0\n0,2\n10,0\n"), write("more", "Y,X\n0,1\n0,9\n")
    with pytest.raises(fastmr.JobError, match="init has the columns Y, X, after x, y"):
        fastmr.kmeans(points, init=swapped)
    assert fastmr.kmeans(points, init=swapped, columns="x,y").labels.tolist() == [0, 0, 1]
    result = fastmr.kmeans(points, init=write("renamed", "a,b\n1,0\n9,0\n"))
    for other in (swapped, polars.DataFrame({"y": [0], "x": [9]})):
        with pytest.raises(fastmr.JobError, match="after x, y"):
            result.predict(other)
    assert result.predict(polars.DataFrame({"x": [9], "y": [0]})).tolist() == [1]


def test_labels_may_go_only_to_their_file(tmp_path):
    points = np.arange(300.0)
    result = fastmr.kmeans(points, init=points[::-1], labels="file", output=tmp_path / "out")
    assert np.array_equal(np.loadtxt(tmp_path / "out/labels.txt"), points[::-1])
    assert np.array_equal(result.predict(points), points[::-1])
    with pytest.raises(fastmr.UsageError, match="did not collect"):
        len(result.labels)


@pytest.mark.parametrize("start", ["0,0\n9,9\n", "name;x;y\na;0,0;0\nb;9,0;9\n"])
def test_a_start_file_is_bare_or_like_the_points(write, start):
    path = write("in.csv", "name;x;y\na;0;0,5\nb;0;1,5\nc;10;0\nd;10;2\n")
    result = fastmr.kmeans(path, init=write("start", start), columns="x,y", separator=";")
    assert result.centroids.tolist() == [[0, 1], [10, 1]]


@pytest.mark.parametrize("kind", ["i2", "f2", ">f4", "O", np.dtype("f4").newbyteorder("<")])
def test_arrays_of_any_type(kind):
    points = np.rint(POINTS[:500])
    result = fastmr.kmeans(points.astype(kind), init=points[:4].astype(kind))
    assert np.array_equal(result.centroids, oracle.lloyd(points, points[:4], result.iterations))


def test_the_callers_array_is_left_as_it_was():
    points = POINTS[:100].copy()
    fastmr.kmeans(points, init=points[:3], max_iter=0).centroids[:] = 0
    assert points.flags.writeable and np.array_equal(points, POINTS[:100])
