import numpy as np
import pytest

import fastmr
from fastmr.cli import kmeans as command
from tests.jobs.kmeans.oracle import blobs
from tests.support import CASES, cli, parts

POINTS = CASES / "kmeans/input/points.txt"


def test_centroids_go_to_stdout_and_the_summary_to_stderr(write):
    start = write("start", "0 0\n9 9\n")
    finished = cli("kmeans", "-", "--init", start, stdin=b"x;y\r\n0;0,5\r\n0;1,5\r\n10;9\r\n")
    assert finished.stdout == b"0.0,1.0\n10.0,9.0\n"
    for text in (b"header", b"rounds   2 (converged)", b"inertia  0.5", b"sizes    2  1"):
        assert text in finished.stderr


@pytest.mark.parametrize("spelling", ["-D{} {}", "-D{}={}", "-D {}={}"])
def test_the_classic_command_line(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(POINTS.parent)
    settings = {"in": POINTS.name, "lines": 30, "result": "centres.txt", "maxloop": 50, "k": 4}
    settings |= {"thresh": 0.0001, "NumReduceTask": 2, "out": tmp_path / "out"}
    command.main(" ".join(spelling.format(*setting) for setting in settings.items()).split())
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_SUCCESS", "centres.txt"]
    found = np.loadtxt(tmp_path / "out/centres.txt", delimiter=",")
    assert np.array_equal(found, fastmr.kmeans(POINTS, 4, threshold=0.0001).centroids)


def test_the_classic_form_has_its_own_defaults(tmp_path, capfd):
    points = blobs(5000, 2, 1) / 100
    np.save(tmp_path / "in.npy", points)
    command.main(["-Din", str(tmp_path / "in.npy")])
    found = np.loadtxt(capfd.readouterr().out.splitlines(), delimiter=",")
    assert np.array_equal(found, fastmr.kmeans(points, 3, threshold=0.001, max_iter=50).centroids)
    assert not np.array_equal(found, fastmr.kmeans(points, 3).centroids)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-Dmaxloops", "5"], "-Dmaxloops is none of"),
        (["-Dk"], "-Dk needs a value"),
        (["-k", "2", "--labels"], "needs -o DIR"),
        (["-k", "2", "--plot", "picture.txt"], "should end in .png"),
        (["-k", "2", "--plot", "no/such/folder.png"], "no folder for the plot"),
    ],
)
def test_wrong_usage(arguments, message):
    with pytest.raises(fastmr.UsageError, match=message):
        command.main([str(POINTS), *arguments])


def test_a_bad_row_leaves_no_output(write, tmp_path):
    path = write("in.csv", "1,2\n3,4\n5,nan\n6,7\n")
    finished = cli("kmeans", path, "-k", 2, "-o", tmp_path / "out", status=1)
    assert b"in.csv:3: field 2" in finished.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("width", "k", "text"),
    [(1, 1, "cluster"), (2, 40, "coordinate 2"), (5, 3, "principal component 2")],
)
def test_plot_and_labels(tmp_path, width, k, text):
    np.save(tmp_path / "in.npy", blobs(300, width, 3))
    out = tmp_path / "out"
    command.main([f"{tmp_path}/in.npy", f"-k{k}", "--labels", f"-o{out}", f"--plot={out}/a.svg"])
    files = parts(out)
    assert files["labels.txt"].count(b"\n") == 300 and files["result.txt"].count(b"\n") == k
    assert f"{k} clusters of 300 points".encode() in files["a.svg"]
    assert f"<!-- {text}".encode() in files["a.svg"]
