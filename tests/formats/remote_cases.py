"""What must hold on every remote store. A subclass gives the fixture `remote`, a new folder."""

import itertools
import os
from collections import Counter

import pytest

import fastmr
from fastmr.engine.output import claims
from fastmr.errors import InputNotFoundError, OutputExistsError
from fastmr.formats.storage import list_files, locate, open_input
from fastmr.formats.storage.copying import write_file
from fastmr.formats.storage.listing import walk
from fastmr.formats.storage.objects import FsspecStore


def put(url, content):
    write_file(locate(url, {}), lambda file: file.write(content))


def get(url):
    with open_input(locate(url, {})) as file:
        return file.read()


def names(url):
    """Of all the files below a folder, hidden ones too."""
    folder = locate(url, {}).stat()
    files = [entry for entry in walk(folder) if entry.kind == "file"] if folder else []
    return [file.path.removeprefix(folder.path + "/") for file in files]


def words(offset, line):
    return [(word, 1) for word in line.split()]


COUNT = fastmr.Job(mapper=words, reducer=fastmr.Sum())


class RemoteCases:
    def test_split_input_to_several_parts(self, remote):
        text = "".join(f"w{n * n % 1009} é{n % 7} {'x' * (n % 90)}\r\n" for n in range(60_000))
        put(f"{remote}/in/big.txt", text.encode())
        result = COUNT.replace(reducers=2).run(f"{remote}/in", f"{remote}/out", split_size="700K")
        assert {word: int(count) for word, count in result} == Counter(text.split())
        assert result.counters["MAP_INPUT_RECORDS"] == 60_000
        assert names(remote) == [
            "in/big.txt",
            "out/_SUCCESS",
            "out/part-r-00000",
            "out/part-r-00001",
        ]

    def test_reads_and_seeks_anywhere(self, remote):
        data = os.urandom(18 << 20)  # S3 takes it in several parts
        put(f"{remote}/data", data)
        with open_input(locate(f"{remote}/data", {}), end=3 << 20) as file:
            assert file.read() == data
            for offset, size in [(5, 10), (17 << 20, 2 << 20), (3 << 20, 1), (0, 70_000)]:
                assert file.seek(offset) == offset
                assert file.read(size) == data[offset : offset + size]

    def test_folders_and_globs(self, remote):
        for name in ["a/1.txt", "a/_hidden", "a/b/2.txt", "a.txt", "c/3.csv", "c/[x] #?;%20.txt"]:
            put(f"{remote}/{name}", b"x")

        def listed(pattern):
            files = list_files(locate(f"{remote}/{pattern}", {}))
            return [file.removeprefix(f"{remote}/") for file in files]

        assert listed("a") == listed("a/") == listed("a/*") == ["a/1.txt", "a/b/2.txt"]
        assert listed("{c,a}/?.*") == ["a/1.txt", "c/3.csv"]
        assert listed("**/[^1a[]*.txt") == ["a/b/2.txt"]
        assert listed("a/_*") == ["a/_hidden"]
        assert listed("c/[x] #?;%20.txt") == ["c/[x] #?;%20.txt"]
        with pytest.raises(InputNotFoundError):
            listed("a/1")

    def test_output_is_refused_or_replaced(self, remote):
        out, first, second = f"{remote}/out#1", [(0, "a b")], [(0, "c")]
        put(f"{remote}/out/kept", b"x")
        COUNT.replace(reducers=2).run(fastmr.Records(first), out)
        with pytest.raises(OutputExistsError, match="already exists"):
            COUNT.run(fastmr.Records(second), out)
        with pytest.raises(OutputExistsError, match="holds the input"):
            COUNT.run(out, out, overwrite=True)
        with pytest.raises(OutputExistsError, match="holds kept"):
            COUNT.run(fastmr.Records(second), f"{remote}/out", overwrite=True)
        COUNT.run(fastmr.Records(second), out, overwrite=True)
        assert names(remote) == ["out/kept", "out#1/_SUCCESS", "out#1/part-r-00000"]
        assert get(f"{out}/part-r-00000") == b"c\t1\n"

    def test_failed_job_leaves_things_as_they_were(self, remote):
        failing = fastmr.Job(reducer=lambda key, values: (key, 1 / (key - 3)), reducers=4)
        records = fastmr.Records((n, n) for n in range(4))
        with pytest.raises(fastmr.JobError, match="ZeroDivisionError"):
            failing.run(records, f"{remote}/out")
        assert names(remote) == []
        COUNT.run(fastmr.Records([(0, "a")]), f"{remote}/out")
        with pytest.raises(fastmr.JobError, match="ZeroDivisionError"):
            failing.run(records, f"{remote}/out", overwrite=True)
        assert names(remote) == ["out/_SUCCESS", "out/part-r-00000"]

    def test_named_outputs_under_resume(self, remote):
        def route(offset, line, context):
            context.write_to("seen", line, offset)

        put(f"{remote}/in", b"a\nb\n")
        job = fastmr.Job(route, reducers=0, output_format=fastmr.TextOutputFormat("gzip"))
        result = job.run(f"{remote}/in", f"{remote}/out", resume=True)
        assert list(result.named("seen")) == [("a", "0"), ("b", "2")]
        assert names(f"{remote}/out") == ["_SUCCESS", "part-m-00000.gz", "seen-m-00000.gz"]


def write_parts(tag, count, folder, **options):
    """Each part has one line, which is the tag."""
    records = fastmr.Records(dict.fromkeys(range(count), tag))
    job = fastmr.Job(reducer=lambda key, tags: (None, tags[0]), reducers=count)
    job.run(records, folder, executor="inline", **options)


def visible(folder):
    return {name: get(f"{folder}/{name}") for name in names(folder) if name[0] != "."}


def whole(tag, count):
    return {"_SUCCESS": b""} | {f"part-r-{n:05}": f"{tag}\n".encode() for n in range(count)}


def cut_off(patch, after, comes_back):
    """Fail a request to move or delete; and unless the store `comes_back`, all later ones."""
    left = itertools.count(after, -1)

    def failing(original):
        def request(store, *arguments):
            turn = next(left)
            if turn == 0 or (turn < 0 and not comes_back):
                raise fastmr.JobError("the store is gone")
            return original(store, *arguments)

        return request

    for method in ("move", "_remove_file"):
        patch.setattr(FsspecStore, method, failing(getattr(FsspecStore, method)))


class CopiedCommitCases:
    """For stores that cannot rename a folder."""

    @pytest.fixture(autouse=True)
    def short_waits(self, monkeypatch):
        monkeypatch.setattr(claims, "RENEW_SECONDS", 0.05)
        monkeypatch.setattr(claims, "DEAD_SECONDS", 0.01)

    @pytest.mark.parametrize("after", range(10))
    def test_a_commit_that_fails_puts_the_old_output_back(self, after, remote, monkeypatch):
        write_parts("old", 2, remote)
        with monkeypatch.context() as patch, pytest.raises(fastmr.JobError, match=r"is gone$"):
            cut_off(patch, after, comes_back=True)
            write_parts("new", 2, remote, overwrite=True)
        assert visible(remote) == whole("old", 2)
        assert len(names(remote)) == 3

    @pytest.mark.parametrize("after", range(2, 10))
    def test_a_commit_that_is_cut_short_is_undone_by_the_next_job(self, after, remote, monkeypatch):
        write_parts("old", 2, remote)
        for cut in (after, after // 3):  # the second job is cut short while it recovers
            with monkeypatch.context() as patch, pytest.raises(fastmr.JobError, match="is gone"):
                cut_off(patch, cut, comes_back=False)
                write_parts("new", 2, remote, overwrite=True)
            if (left := visible(remote)) != whole("old", 2):
                assert "_SUCCESS" not in left and len(set(left.values())) <= 1
                for input in (remote, f"{remote}/part-*"):
                    with pytest.raises(fastmr.JobError, match="was cut short"):
                        COUNT.run(input)
        with pytest.raises(OutputExistsError, match="already exists"):
            write_parts("newer", 1, remote)
        assert visible(remote) == whole("old", 2)

    def test_a_first_commit_that_is_cut_short_does_not_block_the_next(self, remote, monkeypatch):
        with monkeypatch.context() as patch, pytest.raises(fastmr.JobError, match="is unfinished"):
            cut_off(patch, 4, comes_back=False)
            write_parts("old", 3, remote)
        put(f"{remote}/notes", b"mine")
        with pytest.raises(OutputExistsError, match="holds notes"):
            write_parts("new", 1, remote)
        locate(remote, {}).store.remove(locate(f"{remote}/notes", {}))
        write_parts("new", 1, remote)
        assert visible(remote) == whole("new", 1)
        assert len(names(remote)) == 2
