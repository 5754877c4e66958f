"""Tries the installed fastmr, with nothing but its dependencies: smoke.py [PROSE.gz]

Without an argument, the prose is the source of Python's own help.
"""

import gzip
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import files
from pathlib import Path
from pydoc_data import topics

import fastmr

FASTMR = Path(sys.executable).with_name("fastmr")


def check_contents():
    assert Path(fastmr.__file__).is_relative_to(sys.prefix), "this is not the installed fastmr"
    source = Path(__file__).parents[2]
    wanted = {Path("fastmr/py.typed")}
    wanted |= {
        "fastmr/_ext" / path.relative_to(source / "ext")
        for suffix in ("pxd", "pyi", "h")
        for path in source.glob(f"ext/**/*.{suffix}")
    }
    missing = wanted - set(map(Path, files("fastmr")))
    assert not missing, f"the wheel lacks {missing}"
    for name in fastmr.__all__:  # none may need an extra just to be imported
        getattr(fastmr, name)


def check_word_count(prose):
    words = prose.decode(errors="replace").encode().split()
    expected = sorted(Counter(words).items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "prose.txt")
        path.write_bytes(prose)
        output = subprocess.check_output([FASTMR, "wordcount", path, "--errors", "replace"])
        assert output == b"".join(b"%s\t%d\n" % pair for pair in expected)
        job = fastmr.Job(
            mapper=lambda offset, line: [(word, 1) for word in line.encode().split()],
            reducer=fastmr.Sum(),
            input_format=fastmr.TextInputFormat(errors="replace"),
        )
        assert list(job.run(path)) == expected


if __name__ == "__main__":
    check_contents()
    if sys.argv[1:]:
        check_word_count(gzip.decompress(Path(sys.argv[1]).read_bytes()))
    else:
        check_word_count(Path(topics.__file__).read_bytes())
    subprocess.run([FASTMR, "bench", "--size", "200K", "--runs", "1"], check=True)
