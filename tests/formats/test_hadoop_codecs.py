import hashlib
import random

import cramjam
import pytest

import fastmr
from fastmr.formats.compression import codec_named, codec_of
from tests.support import VECTORS, json_lines

FOLDER = VECTORS / "codecs"
MANIFEST = json_lines(FOLDER / "manifest.jsonl")


def unpacked(path):
    with fastmr.Split(str(path), path.stat().st_size).open() as stream:
        return stream.read()


@pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])
def test_hadoop_vectors(entry):
    path, codec = FOLDER / entry["file"], codec_named(entry["codec"])
    assert codec is codec_of(entry["file"])
    for data in unpacked(path), codec.decompress(path.read_bytes(), entry["plain_length"]):
        assert hashlib.sha256(data).hexdigest() == entry["plain_sha256"]


@pytest.mark.parametrize("name", ["deflate", "snappy", "lz4"])
def test_a_cut_off_file_is_an_error(name, write):
    data = (FOLDER / f"small.txt.{name}").read_bytes()
    for size in (1, 3, 4, 7, 8, 9, len(data) // 2, len(data) - 1, len(data) + 2):
        with pytest.raises(fastmr.JobError, match=f"cut.{name}: .* cut off"):
            unpacked(write(f"cut.{name}", (data * 2)[:size]))


@pytest.mark.parametrize("name", ["deflate", "snappy", "lz4"])
def test_output_reads_back(name, tmp_path):
    rng = random.Random(1)
    records = [(f"{number:05}", rng.randbytes(100).hex()) for number in range(5000)]
    job = fastmr.Job(lambda *pair: pair, output_format=fastmr.TextOutputFormat(name))
    assert list(job.run(fastmr.Records(records), tmp_path / "out", workers=2)) == records
    assert list(job.run(fastmr.Records([]), tmp_path / "none")) == []


@pytest.mark.parametrize("name", ["snappy", "lz4"])
def test_false_sizes_and_other_framings_are_named(name, write):
    with pytest.raises(fastmr.JobError, match="claims to have"):
        unpacked(write(f"in.{name}", b"\x7f\xff\xff\xff" * 2))
    with pytest.raises(fastmr.JobError, match="not Hadoop's"):
        unpacked(write(f"in.{name}", bytes(getattr(cramjam, name).compress(b"line\n"))))


def test_unpacking_stops_at_the_limit():
    codec = codec_named("zstd")
    with pytest.raises(ValueError, match="limit"):
        codec.decompress(codec.compress(bytes(20 << 20)), 1 << 20)


@pytest.mark.parametrize("name", ["deflate", "gzip", "snappy", "lz4", "zstd"])
def test_a_buffer_of_many_slices(name):
    codec, data = codec_named(name), random.Random(1).randbytes(5 << 20) + bytes(5 << 20)
    packed = codec.compress(data)
    assert codec.decompress(packed * 2, 20 << 20) == data * 2
    with pytest.raises(ValueError, match="cut off"):
        codec.decompress(packed[: 3 << 20], 20 << 20)
