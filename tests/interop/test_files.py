"""Real Hadoop reads every kind of file that fastmr writes."""

import random

import pytest

import fastmr
from fastmr import SequenceFileOutputFormat, TextOutputFormat, writable as w
from tests.formats.test_sequence import CODECS, COMPRESSIONS, identity, read
from tests.interop.hadoop import java, local_runner
from tests.test_writable import Point


class Words(w.ArrayWritable):
    java_class, element_type = "ReadBack$Words", w.Text


RANDOM = random.Random(1)
# Some values are empty, and one is larger than any codec's buffer.
TEXTS = [
    (f"é{n:04}", RANDOM.randbytes(400_000 if n == 7 else n % 3 * 900).hex()) for n in range(600)
]
TEXT_LINES = [f"{key}\t{value}" for key, value in TEXTS]
# A type, a value, and that value as Java prints it.
TYPES = [
    (w.NullWritable, None, "(null)"),
    (w.BooleanWritable, True, "true"),
    (w.ByteWritable, -128, "-128"),
    (w.ShortWritable, 32767, "32767"),
    (w.IntWritable, -(2**31), "-2147483648"),
    (w.LongWritable, 2**63 - 1, "9223372036854775807"),
    (w.VIntWritable, -113, "-113"),
    (w.VLongWritable, 2**40, "1099511627776"),
    (w.FloatWritable, 0.1, "0.1"),
    (w.DoubleWritable, -2.5, "-2.5"),
    (w.Text, "語 😀", "語 😀"),
    (w.BytesWritable, b"\0\xff", "00 ff"),
    (w.MapWritable, {"a": {w.ShortWritable(1): 0.5}}, "{a={1=0.5}}"),
    (Words, ["a", "", "b"], "a||b"),
    (Point, Point([0.5, 2], 3), "3 [0.5, 2.0]"),
]
# By name: an output format, the records, and the lines that Hadoop should print.
CASES = {
    **{
        f"{codec}-{unit}": (
            SequenceFileOutputFormat(None, None, codec, unit, {"a": "b"}),
            TEXTS,
            TEXT_LINES,
        )
        for codec, unit in COMPRESSIONS
    },
    **{f"{codec}-lines": (TextOutputFormat(codec), TEXTS, TEXT_LINES) for codec in CODECS},
    **{f"{codec}-no-lines": (TextOutputFormat(codec), [], []) for codec in CODECS},
    **{
        f"{codec}-{unit}-nulls": (
            SequenceFileOutputFormat(None, None, codec, unit),
            [(None, None)] * 3,
            ["(null)\t(null)"] * 3,
        )
        for codec, unit in COMPRESSIONS
    },
    **{
        cls.__name__: (SequenceFileOutputFormat(w.IntWritable, cls), [(1, value)], [f"1\t{shown}"])
        for cls, value, shown in TYPES
    },
    "no-records": (SequenceFileOutputFormat(compression="gzip"), [], []),
}
# Hadoop's zstd codec needs its native library, which the jars do not hold.
CASES = {name: case for name, case in CASES.items() if "zstd" not in name}


@pytest.fixture(scope="module")
def read_back(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, (output_format, records, _) in CASES.items():
        job = fastmr.Job(identity, output_format=output_format)
        job.run(fastmr.Records(records), folder / name, workers=2)
    java("ReadBack", *(folder / name for name in CASES))
    return folder


@pytest.mark.parametrize("name", CASES)
def test_hadoop_reads_it(name, read_back):
    assert (read_back / f"{name}.txt").read_text("utf-8").splitlines() == CASES[name][2]


def test_a_sort_gives_hadoops_parts(tmp_path):
    records = [(RANDOM.randbytes(10), RANDOM.randbytes(90)) for _ in range(20_000)]
    output_format = SequenceFileOutputFormat(compression="lz4")
    fastmr.Job(reducers=0, output_format=output_format).run(
        fastmr.Records(records), tmp_path / "in"
    )
    settings = ["-Dmapreduce.job.reduces=2", "-Dmapreduce.output.fileoutputformat.compress=true"]
    java("Sort", *local_runner(tmp_path), *settings, tmp_path / "in", tmp_path / "hadoop")
    job = fastmr.Job(
        reducers=2, input_format=fastmr.SequenceFileInputFormat(), output_format=output_format
    )
    job.run(tmp_path / "in", tmp_path / "ours")
    for part in ("part-r-00000", "part-r-00001"):
        assert read(tmp_path / "ours" / part) == read(tmp_path / "hadoop" / part) != []
