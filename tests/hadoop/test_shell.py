import gzip
import io
import os
import re
import sys

import pytest

from fastmr.cli.fs import main
from fastmr.errors import JobError
from tests.support import VECTORS, cli, json_lines


@pytest.fixture
def fs(tmp_path, monkeypatch, capsysbinary, write):
    """Runs `fastmr fs` in a folder that holds a job's output, and returns what it printed."""
    for name, text in {"_SUCCESS": "", ".crc": "?", "part-0": "a\n", "part-1": "b" * 2048}.items():
        write(f"out/{name}", text)
    monkeypatch.chdir(tmp_path)

    def fs(*arguments):
        main(list(map(str, arguments)))
        return capsysbinary.readouterr().out.decode()

    return fs


def test_ls_and_du(fs):
    assert re.fullmatch(
        r"-rw\S+ +1 \S+ \S+ +2\.0 K [\d-]+ \d\d:\d\d out/part-1\n", fs("-ls", "-h", "out/*1")
    )
    assert fs("-ls", "out").startswith("Found 4 items\n")
    assert fs("-ls", "-C", "-d", "out") == "out\n"
    assert fs("-ls", "-R", "-C").split()[:2] == ["./out", "./out/.crc"]
    assert fs("-du", "out/p*") == "   2  out/part-0\n2048  out/part-1\n"
    assert fs("-du", "-s", "out") == "2051  out\n"


def test_cat_and_getmerge(fs, tmp_path):
    assert fs("-cat", "out/*") == "a\n" + "b" * 2048
    fs("-getmerge", "-nl", "out", "merged")
    assert (tmp_path / "merged").read_text() == "a\n\n" + "b" * 2048 + "\n"


def test_put_and_get(fs, tmp_path, monkeypatch):
    fs("-mkdir", "-p", "a/b")
    fs("-put", "out/part-*", "a/b")
    fs("-get", "a", "copy")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"typed")))
    fs("-put", "-f", "-", "copy/b/part-0")
    fs("-copyFromLocal", "-f", "out/part-0", "out")
    assert sorted(os.listdir("copy/b")) == ["part-0", "part-1"]
    assert fs("-cat", "copy/b/part-0", "a/b/part-0", "out/part-0") == "typeda\na\n"


def test_rm_takes_a_link_and_not_its_target(fs):
    os.symlink("out", "link")
    assert fs("-rm", "-r", "-skipTrash", "link/") == "Deleted link/\n"
    fs("-rm", "-f", "missing", "out/part-*")
    assert sorted(os.listdir("out")) == [".crc", "_SUCCESS"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("-cat out", "is a folder"),
        ("-ls missing", "no such file"),
        ("-mkdir out", "already exists"),
        ("-mkdir a/b", "no folder a"),
        ("-put out/part-0 out/part-1", "-f replaces it"),
        ("-put out/part-* new", "should be a folder"),
        ("-get -f out out/part-0", "not a folder"),
        ("-getmerge out out/part-0", "already exists"),
        ("-rm out", "-r removes it"),
        ("-rm out/part-0 missing", "no such file"),
        ("-rm -r out/..", "will not remove"),
    ],
)
def test_a_refusal_changes_nothing(command, message, fs):
    before = fs("-ls", "-R")
    with pytest.raises(JobError, match=message):
        fs(*command.split())
    assert fs("-ls", "-R") == before


def test_text(fs, write):
    folder = VECTORS / "seqfile"
    pairs = json_lines(folder / "text.jsonl")
    assert fs("-text", folder / "text-block-snappy.seq") == "".join(f"{k}\t{v}\n" for k, v in pairs)
    assert fs("-text", folder / "null-bytes-record-default.seq").startswith("(null)\tb8 7f 56 ")
    assert fs("-text", VECTORS / "codecs/small.txt.lz4") == fs("-cat", VECTORS / "codecs/small.txt")
    assert fs("-text", write("a.gz", gzip.compress(b"x")), write("b", "SEQUEL")) == "xSEQUEL"


def test_usage():
    assert b"fastmr fs -getmerge [-nl]" in cli("fs", "--help").stdout
    assert b"choose one of -ls" in cli("fs", "-chmod", status=2).stderr
    assert b"-cat takes FILE" in cli("fs", "-cat", status=2).stderr
