import io
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from tests.support import cli, parts, run


def gnu_sort(*arguments):
    return run("sort", "-s", *arguments, env={"LC_ALL": "C"}).stdout


pieces = [b" ", b" ", b"\t", b",", b",", b"-", b".", b"0", b"1", b"9", b"10", b"2.50", b"+", b"e"]
pieces += [b"a", b"\0", b"\1", b"\r", b"\xff", b"\xef\xbb\xbf", b"7" * 130, b"\n", b"\n", b"\n"]
files = st.lists(
    st.lists(st.sampled_from(pieces), max_size=150).map(b"".join), min_size=1, max_size=2
)
position = r"[1-3](\.[1-3])?(|n|r|nr|b)"
keys = st.lists(st.from_regex(rf"{position}(,{position})?", fullmatch=True), max_size=2)


@settings(max_examples=400)
@given(
    files,
    keys,
    st.sampled_from([None, ",", " "]),
    st.sets(st.sampled_from(["numeric", "reverse", "unique"])),
    st.integers(1, 3),
    st.sampled_from([None, 40]),
)
def test_sort_equals_gnu_sort(contents, keys, separator, flags, reducers, split_size):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        output = io.BytesIO()
        options = {"reducers": reducers, "split_size": split_size, **dict.fromkeys(flags, True)}
        fastmr.sort(paths, output, keys=keys, separator=separator, **options)
        arguments = [f"-k{key}" for key in keys] + [f"-{flag[0]}" for flag in flags]
        assert output.getvalue() == gnu_sort(
            *arguments, *[f"-t{separator}"] * bool(separator), *paths
        )


@pytest.mark.parametrize("options", [[], ["-r"], ["-t", ",", "-k2,2nr"]])
@pytest.mark.parametrize("hot", [0, 0.6, 1])
def test_parts_are_in_total_order_and_balanced_on_skewed_input(options, hot, write, tmp_path):
    rng = random.Random(0)
    numbers = [7 if rng.random() < hot else int(rng.paretovariate(1) * 50) for _ in range(200_000)]
    path = write("in", "".join(f"{n * bool(options[1:]):050},{v}\n" for n, v in enumerate(numbers)))
    arguments = "-o", tmp_path / "out", "--reducers", 4, "--memory", "16M", "--workers", 2
    finished = cli("sort", path, *options, *arguments)
    assert f"REDUCE_INPUT_GROUPS {len(set(numbers)):,}" in " ".join(
        finished.stderr.decode().split()
    )
    files = parts(tmp_path / "out").values()
    assert b"".join(files) == gnu_sort(*options, path)
    assert all(0.22 < len(part) / path.stat().st_size < 0.28 for part in files)


def test_typed_input_and_output():
    records = fastmr.Records(enumerate(["10", b"9", "é"]))
    lines = ["é".encode(), b"9", b"10"]
    assert list(fastmr.sort(records, numeric=True)) == [(line, None) for line in lines]


@pytest.mark.parametrize("options", [["-k0"], ["-k1.0"], ["-k2g"], ["-t", "::"], ["--reducers=0"]])
def test_wrong_options(options):
    assert b"fastmr: " in cli("sort", "-", *options, status=2).stderr
