import tempfile

import pytest

from tests import support
from tests.cluster.nodes import ray_cluster


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Three nodes of one core each, and this process connected as a user's would be."""
    tmp_path_factory.getbasetemp()  # fixed before TMPDIR moves, so that all nodes share it
    # A short path, as Ray's sockets are made below it.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ray_cluster(folder, 3) as nodes:
        import os

        import ray

        ray.init(nodes.cluster.address)
        support.ENVIRONMENT.update(os.environ, PYTHONPATH=support.ENVIRONMENT["PYTHONPATH"])
        yield nodes
