import pytest

from fastmr.cli import streaming
from tests.support import parts


@pytest.fixture
def stream(tmp_path, write, monkeypatch):
    """stream(text, *arguments) runs the command in this process, and gives the parts."""
    monkeypatch.chdir(tmp_path)

    def stream(text, *arguments):
        write("in.txt", text)
        fixed = ["-input", "in.txt", "-output", "out", "--overwrite", "--quiet"]
        streaming.main([*map(str, arguments), *fixed])
        return parts("out")

    return stream
