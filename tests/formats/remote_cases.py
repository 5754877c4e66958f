"""What must hold on every remote store. A subclass gives the fixture `remote`, a new folder."""

import os
from collections import Counter

import pytest

import fastmr
from fastmr.errors import InputNotFoundError, OutputExistsError
from fastmr.formats.storage import list_files, locate, open_input
from fastmr.formats.storage.copying import write_file
from fastmr.formats.storage.listing import walk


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
