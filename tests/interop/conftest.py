import uuid

import pytest

from tests import support
from tests.interop.servers import BUCKET, hdfs_server, s3_server


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    """The URL of a running HDFS."""
    with hdfs_server(tmp_path_factory.mktemp("hdfs")) as url:
        yield url


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The URL of a bucket, with the environment set to reach it, for subprocesses too."""
    folder = tmp_path_factory.mktemp("s3")
    with s3_server(folder) as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
            patch.setitem(support.ENVIRONMENT, name, value)
        yield f"s3://{BUCKET}"


@pytest.fixture(params=["hdfs", "s3"])
def remote(request):
    """The URL of a folder that is not there yet, on each server in turn."""
    return f"{request.getfixturevalue(request.param)}/{uuid.uuid4().hex}"
