import shutil
import sys
from collections import Counter

from tests.support import ROOT, cli, run


def test_a_users_compiled_mapper_counts_words(tmp_path, write):
    for name in ("setup.py", "fast_words.pyx", "job.py"):
        shutil.copy(ROOT / "examples/cython" / name, tmp_path)
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=tmp_path, env={"CFLAGS": "-O0"})
    text = "naïve  words\tand\r\n\n語 words\n" * 500 + "a b " * 100_000 + "end"
    found = cli("run", tmp_path / "job.py", write("in.txt", text), "--split-size", "5K").stdout
    counts = sorted(Counter(text.encode().split()).items())
    assert found == b"".join(b"%s\t%d\n" % pair for pair in counts)
