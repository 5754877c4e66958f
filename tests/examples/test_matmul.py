import pytest

from tests.support import CASES, ROOT, cli, json_lines, parts

SCRIPT = ROOT / "examples/matmul.py"


@pytest.mark.parametrize("case", json_lines(CASES / "matmul/cases.jsonl"), ids=lambda c: c["name"])
def test_gives_hadoops_parts(case, tmp_path):
    settings = [f"-D{name}={size}" for name, size in case["params"].items()]
    output = "--reducers", case["reducers"], "-o", tmp_path / "out"
    cli("run", SCRIPT, CASES / "matmul" / case["input"], *settings, *output)
    assert parts(tmp_path / "out") == parts(CASES / "matmul/expected" / case["name"])


def test_agrees_with_the_built_in_job_on_the_sample():
    sample = ROOT / "examples/data/matrices"
    textbook = cli("run", SCRIPT, sample, "-Drows=3", "-Dcols=4").stdout.splitlines()
    filled = [line for line in textbook if not line.endswith(b"\t0")]
    assert filled == cli("matmul", sample).stdout.splitlines()
