import bz2
import gzip
import lzma
import random
from compression import zstd

import pytest

import fastmr
from fastmr.formats import compression
from tests.support import parts

LIBRARIES = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}
codecs = pytest.mark.parametrize(("extension", "library"), LIBRARIES.items())
LINES = fastmr.Job(reducers=0)


@codecs
def test_members_are_read_in_a_row(extension, library, write):
    rng = random.Random(1)
    texts = [rng.randbytes(200_000).hex("\n", 20), "", "x\n" * 200_000, "end"]
    members = b"".join(library.compress(text.encode()) for text in texts)
    path = write(f"in.txt.{extension.upper()}", members + bytes(8))
    assert [line for _, line in LINES.run(path, split_size=100)] == "".join(texts).splitlines()


@codecs
def test_a_cut_off_file_is_an_error(extension, library, write):
    member = library.compress(b"one line\n" * 50)
    for size in {*range(2 * len(member))} - {len(member)}:
        with pytest.raises(fastmr.JobError, match=f"in.{extension}: "):
            LINES.run(write(f"in.{extension}", (member * 2)[:size]))


@codecs
def test_a_damaged_second_member_is_not_taken_for_the_end(extension, library, write):
    member = library.compress(b"one line\n")
    with pytest.raises(fastmr.JobError, match="not valid"):
        LINES.run(write(f"in.{extension}", member + b"?" + member[1:]))


@pytest.mark.parametrize("before", range(1, 20, 3))
def test_a_gzip_header_that_lies_across_two_reads(write, before):
    first, plain = gzip.compress(b"one\n"), gzip.compress(b"two\n")
    second = plain[:3] + b"\x18" + plain[4:10] + b"name\0comment\0" + plain[10:]
    path = write("in.gz", first.ljust(compression._CHUNK_BYTES - before, b"\0") + second)
    assert [line for _, line in LINES.run(path)] == ["one", "two"]


@pytest.mark.parametrize("name", LIBRARIES)
def test_output_has_a_checksum(name):
    codec, data = compression.codec_named(name), random.Random(2).randbytes(1000)
    packed = bytearray(codec.compress(data))
    packed[len(packed) // 2] ^= 1
    with pytest.raises(ValueError, match=r"not valid|cut off"):
        codec.decompress(bytes(packed), 1 << 20)


def test_gzip_checksums_are_checked(write):
    member = bytearray(gzip.compress(b"one line\n"))
    member[-6] ^= 1
    with pytest.raises(fastmr.JobError, match="not valid gzip"):
        LINES.run(write("in.gz", member))


@codecs
def test_compressed_output_from_several_workers(extension, library, tmp_path):
    records = fastmr.Records([(number, "x") for number in range(5000)])
    job = fastmr.Job(lambda *pair: pair, output_format=fastmr.TextOutputFormat(extension))
    result = job.run(records, tmp_path / "out", workers=2)
    [(name, data)] = parts(tmp_path / "out").items()
    assert name == f"part-r-00000.{extension}"
    assert library.decompress(data) == b"".join(b"%d\tx\n" % number for number in range(5000))
    assert next(iter(result)) == ("0", "x")
