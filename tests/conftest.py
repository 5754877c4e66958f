import pytest
from hypothesis import HealthCheck, settings

import fastmr

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def warm_workers():
    """Most tests share workers; `tests.support.cold` runs one without."""
    with fastmr.Session():
        yield


@pytest.fixture
def write(tmp_path):
    """write("in/a.txt", text or bytes) makes that file in the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
