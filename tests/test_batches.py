from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import fastmr
from fastmr.errors import JobError

WORDS = ["a", "", "é\0x", "long " * 20, "a"]
COLUMNS = [
    (WORDS, WORDS),
    (range(5), [0, 1, 2, 3, 4]),
    (np.array([-(2**63), -1, 0, 300, 2**63 - 1]), [-(2**63), -1, 0, 300, 2**63 - 1]),
    (np.arange(10, dtype=">i2")[::2], [0, 2, 4, 6, 8]),
    (np.array([1, 2, 3, 4, 2**64 - 1], np.uint64), [1, 2, 3, 4, 2**64 - 1]),
    (np.array([0.5, 1, -0.0, np.inf, 2], np.float32), [0.5, 1.0, -0.0, np.inf, 2.0]),
    (np.arange(5) > 2, [False, False, False, True, True]),
    (np.array(["a", "", "b\0c", "dd", "e"]), ["a", "", "b\0c", "dd", "e"]),
    (np.array(WORDS), WORDS),
    (np.ma.masked_equal(np.arange(5), 2), [0, 1, None, 3, 4]),
    (pa.array(["x", *WORDS])[1:], WORDS),
    (pa.array([9, 1, None, 3, None, 5], pa.int8())[1:], [1, None, 3, None, 5]),
    (pa.array([0.5, None, 1, 2, 3]), [0.5, None, 1.0, 2.0, 3.0]),
    (pa.array([b"a", None, b"", b"\xff", b"b"]), [b"a", None, b"", b"\xff", b"b"]),
    (pa.array(WORDS).dictionary_encode(), WORDS),
    (pa.array([None, *WORDS[1:]]).dictionary_encode(), [None, *WORDS[1:]]),
    (pa.chunked_array([WORDS[:2], [None, None, "z"]]), [*WORDS[:2], None, None, "z"]),
    (pl.Series(WORDS), WORDS),
    (pd.Series(WORDS), WORDS),
    (pd.Series([1, 2, 3, 4, 5]), [1, 2, 3, 4, 5]),
]


def written(keys, values):
    job = fastmr.Job(lambda _, __, context: context.write_many(keys, values), reducers=0)
    return list(job.run(fastmr.Records([(0, 0)]), executor="inline"))


@pytest.mark.parametrize(("column", "items"), COLUMNS)
def test_a_column_writes_what_its_items_would(column, items):
    assert repr(written(column, column)) == repr([(item, item) for item in items])
    pairs = written((column, "k"), {"a": (1, column)})
    assert repr(pairs) == repr([((item, "k"), {"a": (1, item)}) for item in items])


def test_keys_of_all_kinds_of_column_group_together():
    def mapper(_, __, context):
        for column, items in COLUMNS:
            context.write_many(column, 1)
            context.write_many((column, 0), 1)
            yield from ((key, -1) for item in items for key in (item, (item, 0)))

    result = fastmr.Job(mapper, fastmr.Sum()).run(fastmr.Records([(0, 0)]), executor="inline")
    assert {total for _, total in result} == {0}


def test_other_values():
    assert written([1, 2], "ab") == [(1, "ab"), (2, "ab")]
    assert written([1], np.float64(2)) == written([1], pa.scalar(2.0)) == [(1, 2.0)]
    assert written([1], pa.array([Decimal("1.5")])) == [(1, Decimal("1.5"))]
    assert written([1], np.ones((1, 2)))[0][1].tolist() == [1, 1]
    assert written(None, pa.table({"a": [1], "b": [[2]]})) == [(None, {"a": 1, "b": [2]})]
    assert written(pa.array([], pa.string()), np.empty(0)) == []
    assert written(np.arange(70_000), np.arange(70_000.0))[-1] == (69_999, 69_999.0)


@pytest.mark.parametrize(
    ("keys", "values", "message"),
    [
        ([1, 2], [1], "one length"),
        ("key", [1], "an array or list of keys"),
        ([[1]], 1, "cannot be of type list"),
        (pa.array([b"\xf8"]).view(pa.string()), 1, "not valid UTF-8"),
    ],
)
def test_wrong_columns(keys, values, message):
    with pytest.raises(JobError, match=message):
        written(keys, values)


def test_a_bad_record_takes_its_columns_with_it():
    def mapper(key, divisor, context):
        context.write_many(np.arange(1000), 1)
        return "quotient", 1 // divisor

    records = fastmr.Records([(0, 0), (1, 1)])
    result = fastmr.Job(mapper, fastmr.Sum()).run(records, max_bad_records=1)
    assert {total for _, total in result} == {1}


def test_a_combiner_may_not_change_the_key():
    job = fastmr.Job(combiner=lambda key, values, context: context.write_many(["other"], 1))
    with pytest.raises(JobError, match="may not change the key"):
        job.run(fastmr.Records([("a", 1)]))


class Revenue(fastmr.BatchMapper):
    def setup(self, context):
        self.rows = 0

    def map_batch(self, batch, context):
        self.rows += len(batch)
        context.write_many(batch["shop"], pc.multiply(batch["count"], batch["price"]))

    def cleanup(self, context):
        context.count("rows", self.rows)


@pytest.mark.parametrize("kind", ["parquet", "dictionary", "csv", "jsonl", "jsonl-some", "frame"])
def test_a_batch_mapper_over_each_format(tmp_path, kind):
    rows = [{"shop": f"s{at % 11}", "count": at % 5, "price": at} for at in range(5000)]
    frame, source = pl.DataFrame(rows), tmp_path / "sales"
    if kind == "csv":
        frame.write_csv(source)
        reader = fastmr.CsvInputFormat(types={"count": int, "price": int})
    elif kind.startswith("jsonl"):
        frame.write_ndjson(source)
        reader = fastmr.JsonLinesInputFormat(None if kind == "jsonl" else [*rows[0]])
    else:
        pq.write_table(frame.to_arrow(), source, row_group_size=700)
        reader = fastmr.ParquetInputFormat(dictionary=["shop"] if kind == "dictionary" else None)
    job, expected = fastmr.Job(Revenue, fastmr.Sum(), input_format=reader), Counter()
    for row in rows:
        expected[row["shop"]] += row["count"] * row["price"]
    result = job.run(frame if kind == "frame" else source, split_size="20K")
    assert dict(result) == expected
    assert result.counters["rows"] == result.counters["MAP_INPUT_RECORDS"] == 5000


def test_lines_come_as_key_and_value(write):
    class Lengths(fastmr.BatchMapper):
        def map_batch(self, batch, context):
            context.write_many(batch["key"], pc.utf8_length(batch["value"]))

    assert list(fastmr.Job(Lengths()).run(write("a", "ab\né\n"))) == [(0, 2), (3, 1)]


def test_a_failure_shows_the_batch_and_the_users_line(write):
    with pytest.raises(JobError, match=r"(?s)lines: .* records 1 to 2.*map_batch.*KeyError"):
        fastmr.Job(Revenue).run(write("lines", "a\nb\n"))
