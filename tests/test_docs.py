"""Runs the manual's examples: each page's python and sh blocks, in order, in a scratch folder.

A text block straight after one is what it must print. Console blocks are not run.
"""

import re
import shutil
import sys

import pytest

from tests.support import ENVIRONMENT, ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n?```text\n(.*?)^```$)?", re.M | re.S)

RUNNER = """
import ast, contextlib, io, subprocess, sys
page = {"__name__": "__main__"}
for language, code, expected in ast.literal_eval(sys.stdin.read()):
    if language == "sh":
        printed = subprocess.check_output(["bash", "-ec", code], text=True)
    else:
        with contextlib.redirect_stdout(io.StringIO()) as stream:
            exec(code, page)
        printed = stream.getvalue()
    assert not expected or printed == expected, f"{code}printed:\\n{printed}"
"""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, tmp_path, write):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "README.md", tmp_path)
    write(".bin/python", f'#!/bin/sh\nexec "{sys.executable}" "$@"').chmod(0o755)
    write(".bin/fastmr", '#!/bin/sh\nexec python -m fastmr "$@"').chmod(0o755)
    blocks = repr(BLOCK.findall(page.read_text())).encode()
    path = {"PATH": f"{tmp_path}/.bin:{ENVIRONMENT['PATH']}"}
    run(sys.executable, "-c", RUNNER, stdin=blocks, cwd=tmp_path, env=path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
