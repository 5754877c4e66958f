import sys

import pytest

from fastmr._ext.base.system import cpu_levels
from tests.support import ROOT, cli, run


@pytest.mark.parametrize("level", cpu_levels()[:-1])
def test_the_text_kernels_pass_at_each_lower_level(level):
    tests = ["tests/formats/test_text.py", "tests/jobs/test_wordcount.py", "-k", "kernels"]
    command = sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests
    assert b" passed" in run(*command, cwd=ROOT, env={"FASTMR_CPU_LEVEL": level}).stdout


def test_an_unknown_level_is_refused():
    assert b"CPU levels" in cli("wordcount", "-", env={"FASTMR_CPU_LEVEL": "v9"}, status=2).stderr
