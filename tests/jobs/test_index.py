import io
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import fastmr
from tests.support import CASES, INTERPRETER_BYTES, cli, json_lines, parts, peak_memory


def entries(files):
    """For each part, each word's entries in sorted order."""
    rows = {name: (line.split(b"\t") for line in data.splitlines()) for name, data in files.items()}
    return {
        name: [(word, sorted(rest.replace(b";", b" ").split())) for word, rest in lines]
        for name, lines in rows.items()
    }


@pytest.mark.parametrize("kind", ["counts", "offsets"])
def test_hadoops_cases(kind, tmp_path):
    folder = CASES / f"index-{kind}"
    for case in json_lines(folder / "cases.jsonl"):
        options = ["--reducers", case["reducers"], *["--offsets"] * (kind == "offsets")]
        cli("index", folder / "input", "-o", tmp_path / case["name"], *options)
        expected = parts(folder / "expected" / case["name"])
        assert entries(parts(tmp_path / case["name"])) == entries(expected)


pieces = st.sampled_from(["a", "B", "#", "é", " ", " ", "\n", "\r\n", "\r"])
texts = st.builds(str.__add__, st.sampled_from(["", "\ufeff"]), st.lists(pieces).map("".join))


@given(st.lists(texts, min_size=3, max_size=3), st.booleans(), st.sampled_from([None, 5]))
def test_index_agrees_with_plain_python(contents, offsets, split_size):
    names, places = ["z/same", "a/same", "é"], defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in names]
        for name, path, content in zip(names, paths, contents, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode())
            for line in re.finditer(rb"[^\r\n]+", content.encode()):
                for word in line[0].decode("utf-8-sig").lower().split():
                    places[word].append((name, line.start()))
        options = {"offsets": offsets, "lower": True, "split_size": split_size}
        typed, text = fastmr.index(paths, **options), io.BytesIO()
        fastmr.index(paths, text, memory="64K", **options)
    expected = [
        (word, found if offsets else list(Counter(name for name, _ in found).items()))
        for word, found in sorted(places.items())
    ]
    assert list(typed) == expected
    assert typed.counters["MAP_OUTPUT_RECORDS"] == sum(map(len, places.values()))
    entry, between = ("{}#{};", "") if offsets else ("({},{})", " ")
    assert text.getvalue().decode() == "".join(
        f"{word}\t{between.join(entry.format(*pair) for pair in found)}\n"
        for word, found in expected
    )


def test_a_file_name_cannot_break_a_line(write):
    assert cli("index", write("a\tb\nc", "word")).stdout == b"word\t(a\\tb\\nc,1)\n"


@pytest.mark.memory
def test_a_posting_list_larger_than_memory(write, tmp_path):
    lines, budget = 6_000_000, 16 << 20
    path, out = write("long-name.txt", b"x\n" * lines + b"y"), tmp_path / "out"
    options = "--offsets", "-o", out, "--memory", budget, "--workers", 2
    assert peak_memory("index", path, *options) < budget / 2 + INTERPRETER_BYTES
    found = b";long-name.txt#".join(b"%d" % at for at in range(0, 2 * lines, 2))
    expected = b"x\tlong-name.txt#%s;\ny\tlong-name.txt#%d;\n" % (found, 2 * lines)
    assert parts(out)["part-r-00000"] == expected
