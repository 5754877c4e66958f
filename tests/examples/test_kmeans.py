import runpy
import sys

import numpy as np
import pytest

from tests.jobs.kmeans import oracle
from tests.support import ROOT, run

EXAMPLE = ROOT / "examples/kmeans.py"


@pytest.mark.parametrize(
    ("folder", "case"),
    [(folder, case) for folder, case in oracle.REFERENCE_CASES[:3] if case["converged"]],
)
def test_reproduces_the_reference_cases(folder, case):
    kmeans = runpy.run_path(str(EXAMPLE))["kmeans"]
    centroids = kmeans(folder / "input", oracle.first_centroids(case))
    assert centroids == case["iterations"][-1]["exact_centroids"]


def test_runs_as_a_script():
    path = ROOT / "examples/data/points.txt"
    found = np.loadtxt(run(sys.executable, EXAMPLE, path, 4).stdout.splitlines(), delimiter=",")
    points = np.loadtxt(path, delimiter=",")
    np.testing.assert_allclose(found, oracle.lloyd(points, points[:4], 50))
