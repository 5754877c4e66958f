import fastmr
from fastmr.formats.sequence import read_header
from tests.support import cli

JOB = """
import os, fastmr
def check(key, values):
    assert key < 9 or os.path.exists("mended")
    yield key, "x"
job = fastmr.Job(lambda _, line: (int(line), 0), check,
                 output_format=fastmr.SequenceFileOutputFormat())
"""


def test_a_resumed_run_goes_on_with_the_same_sync_bytes(write, tmp_path):
    write("in", "".join(f"{number}\n" for number in range(10))), write("job.py", JOB)
    command = ["run", "job.py", "in", "-o", "out", "--resume", "--tmp", "scratch"]
    cli(*command, status=1, cwd=tmp_path)
    write("mended", "")
    assert b"resumed" in cli(*command, cwd=tmp_path).stderr
    job = fastmr.Job(input_format=fastmr.SequenceFileInputFormat())
    assert list(job.run(tmp_path / "out")) == [(number, "x") for number in range(10)]


def test_other_runs_have_other_sync_bytes(tmp_path):
    job = fastmr.Job(output_format=fastmr.SequenceFileOutputFormat())
    for name in "ab":
        job.run(fastmr.Records([]), tmp_path / name)
    assert len({read_header(tmp_path / name / "part-r-00000").sync for name in "ab"}) == 2
