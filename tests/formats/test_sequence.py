import random
import struct
import sys
import zlib
from contextlib import suppress

import pytest

import fastmr
from fastmr import SequenceFileInputFormat, SequenceFileOutputFormat, writable
from fastmr.formats.sequence import read_header
from tests.support import VECTORS, cli, json_lines, parts, run
from tests.test_writable import Point, plain

FOLDER = VECTORS / "seqfile"
MANIFEST = {entry["file"]: entry for entry in json_lines(FOLDER / "manifest.jsonl")}
CODECS = ["deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"]
COMPRESSIONS = [(None, "block")] + [(name, unit) for name in CODECS for unit in ("block", "record")]
COPY = fastmr.Job(input_format=SequenceFileInputFormat(), reducers=0)


def records_of(entry):
    lines = json_lines(FOLDER / entry["records_file"]) if entry["records"] else []
    return [(plain(entry["key_class"], k), plain(entry["value_class"], v)) for k, v in lines]


def read(path, split_size=1 << 40):
    reader, file = SequenceFileInputFormat(), fastmr.Split(str(path), path.stat().st_size)
    return [record for split in reader.splits(file, split_size) for record in reader.read(split)]


def written(records, folder, *types, mapper=None, reducers=1, run=None, **keywords):
    output_format = SequenceFileOutputFormat(*types, **keywords)
    job = fastmr.Job(mapper, reducers=reducers, output_format=output_format)
    return job.run(fastmr.Records(records), folder, **(run or {}))


def identity(key, value):
    """In Python, so that the job runs on several workers."""
    return key, value


@pytest.mark.parametrize("name", MANIFEST)
def test_hadoop_vectors(name):
    entry, path = MANIFEST[name], FOLDER / name
    expected, header = records_of(entry), read_header(path)
    assert (header.key_class, header.value_class) == (entry["key_class"], entry["value_class"])
    assert (header.metadata, header.size) == (entry["metadata"], entry["header_length"])
    assert list(COPY.run(path)) == expected
    size = path.stat().st_size
    for split_size in (size, size // 2, size // 7, size // 300 + 1):
        assert read(path, split_size) == expected


@pytest.mark.parametrize("name", ["text-none.seq", "text-block-lz4.seq", "text-record-lz4.seq"])
def test_a_cut_anywhere_near_a_mark_loses_nothing(name):
    entry, reader = MANIFEST[name], SequenceFileInputFormat()
    file = fastmr.Split(str(FOLDER / name), (FOLDER / name).stat().st_size)
    for mark in entry["sync_offsets"][:2]:
        for cut in range(mark - 22, mark + 22):
            halves = file.between(0, cut), file.between(cut, file.size)
            assert [pair for half in halves for pair in reader.read(half)] == records_of(entry)


def test_an_uncompressed_file_has_hadoops_bytes(tmp_path):
    entry = MANIFEST["autosync-none.seq"]
    result = written(records_of(entry), tmp_path / "out", *types_of(entry), reducers=0)
    [data] = parts(result.output).values()
    sync = read_header(tmp_path / "out/part-m-00000").sync
    assert (
        data.replace(sync, bytes.fromhex(entry["sync_hex"]))
        == (FOLDER / entry["file"]).read_bytes()
    )


def types_of(entry):
    return [
        getattr(writable, entry[side].rpartition(".")[2]) for side in ("key_class", "value_class")
    ]


@pytest.mark.parametrize(("compression", "unit"), COMPRESSIONS)
def test_several_workers_write_one_file(compression, unit, tmp_path):
    rng = random.Random(1)
    records = [(f"é{number:04}", rng.randbytes(number % 3 * 800)) for number in range(400)]
    options = {"compression": compression, "compression_type": unit, "run": {"workers": 2}}
    result = written(
        records[::-1], tmp_path / "out", mapper=identity, metadata={"a": "b"}, **options
    )
    path = tmp_path / "out/part-r-00000"
    header = read_header(path)
    assert (header.codec and header.codec.name, header.metadata) == (compression, {"a": "b"})
    assert header.has_blocks == (compression is not None and unit == "block")
    assert list(result) == read(path, 30_000) == records


@pytest.mark.parametrize("options", [{}, {"resume": True}, {"memory": "16M"}])
@pytest.mark.parametrize("kept", [range(0), range(2990, 3000), range(0, 3000, 2)], ids=len)
def test_pieces_without_records_have_no_say_in_the_types(kept, options, tmp_path):
    def keep(key, values, context):
        if key in kept:
            context.write(key, "x" * 5000)
            context.write_to("side", str(key), 0.5)

    job = fastmr.Job(reducer=keep, output_format=SequenceFileOutputFormat())
    records = fastmr.Records((number, None) for number in range(3000))
    result = job.run(records, tmp_path / "out", workers=2, **options)
    assert list(result) == [(number, "x" * 5000) for number in kept]
    assert list(result.named("side")) == [(str(number), 0.5) for number in kept]
    assert result.counters["REDUCE_OUTPUT_RECORDS"] == len(kept)


def test_parts_make_one_file_on_a_stream(tmp_path):
    records = [(number, number / 2) for number in range(1000)]
    with open(tmp_path / "all", "wb") as stream:
        written(records, stream, mapper=identity, reducers=3, compression="snappy")
    assert sorted(read(tmp_path / "all")) == records


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("reducers", [1, 2])
def test_mixed_types_are_refused_unless_one_is_named(workers, reducers, tmp_path):
    records = [(number, number if number % 2 else 0.5) for number in range(2)]
    options = {"mapper": identity, "reducers": reducers, "run": {"workers": workers}}
    with pytest.raises(fastmr.JobError, match=r"values .* DoubleWritable and LongWritable"):
        written(records, tmp_path / "out", **options)
    result = written(records, tmp_path / "out", None, writable.DoubleWritable, **options)
    assert repr(list(result)) == "[(0, 0.5), (1, 1.0)]"


def test_what_cannot_be_written_is_named(tmp_path):
    with pytest.raises(fastmr.JobError, match=r"key \(1, 2\)\n(.|\n)*default for the tuple"):
        written([((1, 2), 3)], tmp_path / "out")
    with pytest.raises(fastmr.JobError, match="2147483648 does not fit"):
        written([(2**31, 3)], tmp_path / "out", writable.IntWritable)
    for keywords in ({"compression": "xz"}, {"key_type": str}, {"compression_type": "page"}):
        with pytest.raises(fastmr.UsageError):
            SequenceFileOutputFormat(**keywords)


def test_own_classes_and_arrays(tmp_path):
    class Pair(writable.ArrayWritable):
        java_class, element_type = "com.example.Pair", writable.IntWritable

    written([((1, 2), Point([0.5, 2.0], 3))], tmp_path / "out", Pair)
    assert read_header(tmp_path / "out/part-r-00000")[:2] == ("com.example.Pair", "Point")
    job = fastmr.Job(lambda key, point: (tuple(key), point), input_format=SequenceFileInputFormat())
    assert list(job.run(tmp_path / "out")) == [((1, 2), Point([0.5, 2.0], 3))]
    with pytest.raises(fastmr.JobError, match="a Pair cannot be a job's key"):
        COPY.run(tmp_path / "out")
    failed = cli("fs", "-text", tmp_path / "out/part-r-00000", status=1)
    assert b"part-r-00000: unknown class 'com.example.Pair'" in failed.stderr


def test_a_script_reads_its_own_class(write, tmp_path):
    written([(7, Point([1.5], 2))], tmp_path / "points")
    script = """
import fastmr
class Count(fastmr.Writable):
    java_class = "Point"
    def write(self, out): out.write_int(0), out.write_int(self.count)
    def read_fields(self, input):
        dimension, self.count = input.read_int(), input.read_int()
        input.read(4 * dimension)
job = fastmr.Job(reducer=lambda key, counts: (key, sum(each.count for each in counts)),
                 input_format=fastmr.SequenceFileInputFormat())
print(dict(job.run("points")))
"""
    assert run(sys.executable, write("job.py", script), cwd=tmp_path).stdout == b"{7: 2}\n"


def test_text_that_is_not_utf8_passes_through(tmp_path):
    written([(b"\xff", b"a\xe6\x97")], tmp_path / "in", writable.Text, writable.Text)
    job = COPY.replace(reducers=1, output_format=SequenceFileOutputFormat())
    assert list(job.run(tmp_path / "in", tmp_path / "out")) == [("\udcff", "a\udce6\udc97")]
    assert (tmp_path / "out/part-r-00000").read_bytes().endswith(b"\1\xff\3a\xe6\x97")


@pytest.mark.parametrize("name", ["text-none.seq", "text-record-gzip.seq", "text-block-snappy.seq"])
def test_a_cut_off_file_is_an_error(name, write):
    """But for a cut between two records or blocks, which leaves a valid file."""
    data, entry, counts = (FOLDER / name).read_bytes(), MANIFEST[name], []
    mark = entry["sync_offsets"][1]
    for size in [*range(entry["header_length"] + 60), *range(mark - 40, mark + 40)]:
        try:
            counts.append(len(read(write("cut", data[:size]))))
        except fastmr.JobError as error:
            assert "cut: this SequenceFile is " in str(error)
    assert len(counts) - len(set(counts)) <= 1  # a sync mark may end the file too


@pytest.mark.parametrize("name", [name for name in MANIFEST if "autosync" not in name])
def test_damage_never_crashes(name, write):
    data, rng = (FOLDER / name).read_bytes(), random.Random(name)
    for _ in range(12):
        at, damaged = rng.randrange(len(data)), bytearray(data)
        damaged[at : at + 4] = rng.choice([b"\x7f\xff\xff\xff", b"\xff" * 4, rng.randbytes(4)])
        with suppress(fastmr.JobError):
            assert len(read(write("damaged", damaged), 1000)) == MANIFEST[name]["records"]


@pytest.mark.parametrize(
    ("name", "tail", "message"),
    [
        ("empty-none.seq", struct.pack(">ii", 2**31 - 1, 1), "claims to have"),
        ("empty-none.seq", struct.pack(">ii", 200 << 20, 1), "cut off"),
        ("empty-none.seq", struct.pack(">ii2x", 2, 3), "with a key of 3"),
        ("empty-none.seq", struct.pack(">ii6x", 6, 1), "left over"),
        ("empty-none.seq", struct.pack(">i16x", -1), "sync mark"),
        ("empty-record.seq", struct.pack(">iix", 9, 1) + zlib.compress(b"\0")[:8], "cut off"),
        ("empty-block.seq", bytes(30), "sync mark"),
    ],
)
def test_damage_is_named(name, tail, message, write):
    with pytest.raises(fastmr.JobError, match=f"bad: .*{message}"):
        COPY.run(write("bad", (FOLDER / name).read_bytes() + tail))


def test_other_files_are_refused(write):
    with pytest.raises(fastmr.JobError, match=r"a\.txt: this is not a SequenceFile"):
        COPY.run(write("a.txt", "some text\n"))


def test_a_failure_names_the_record_by_its_number_in_the_file(tmp_path):
    written([(number, bytes(1000)) for number in range(1, 501)], tmp_path / "in")
    job = fastmr.Job(lambda key, _: (0, 1 / (key - 450)), input_format=SequenceFileInputFormat())
    with pytest.raises(fastmr.RecordError, match="part-r-00000:450: "):
        job.run(tmp_path / "in", split_size=50_000)
