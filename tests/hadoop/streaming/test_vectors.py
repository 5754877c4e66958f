"""Against what Hadoop's own classes gave."""

import pytest

from fastmr.hadoop.java import java_double
from tests.support import VECTORS, json_lines

LIBRARY = "org.apache.hadoop.mapred.lib"


def key_field_options(separator, options):
    settings = {
        "stream.num.map.output.key.fields": 99,
        "mapreduce.map.output.key.field.separator": separator,
        "mapreduce.job.output.key.comparator.class": f"{LIBRARY}.KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": options,
        "mapreduce.partition.keypartitioner.options": options,
        "mapreduce.output.textoutputformat.separator": "",
    }
    return [
        *(f"-D{name}={value}" for name, value in settings.items()),
        *("-mapper", "cat", "-partitioner", f"{LIBRARY}.KeyFieldBasedPartitioner"),
    ]


def check_key_fields(stream, vector):
    text = "".join(f"{key}\n" for key in vector["keys"])
    options = key_field_options(vector["separator"], vector["options"])
    ordered = [key for group in vector["ascending_groups"] for key in sorted(group)]
    assert stream(text, *options)["part-00000"].decode().splitlines() == ordered
    part_of = dict(zip(vector["keys"], vector["partition_of_7"], strict=True))
    parts = stream(text, *options, "-numReduceTasks", 7)
    assert [part.decode().splitlines() for part in parts.values()] == [
        [key for key in ordered if part_of[key] == number] for number in range(7)
    ]


@pytest.mark.parametrize("vector", json_lines(VECTORS / "key-fields.jsonl"))
def test_key_fields(stream, vector):
    check_key_fields(stream, vector)


@pytest.mark.parametrize("vector", json_lines(VECTORS / "aggregate.jsonl"))
def test_aggregate(stream, vector):
    parts = stream(vector["map_output"], "-mapper", "cat", "-reducer", "Aggregate")
    assert parts == {"part-00000": vector["output"].encode()}


@pytest.mark.parametrize(
    "text",
    ["0.0", "-0.0", "0.001", "9.99E-4", "9999999.0", "1.0E7", "-1.25E100", "NaN", "-Infinity"],
)
def test_java_double(text):
    assert java_double(float(text)) == text
