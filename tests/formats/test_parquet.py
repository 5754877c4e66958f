import datetime
import io

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastmr
from fastmr import ParquetInputFormat, ParquetOutputFormat
from fastmr.errors import JobError, RecordError, UsageError
from fastmr.formats import parquet
from fastmr.formats.base import Split

ROWS = [
    {"id": at, "name": f"n{at % 7}", "tags": ["a"] * (at % 3), "day": datetime.date(2024, 1, 1)}
    for at in range(100)
]


@pytest.fixture
def path(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet", row_group_size=9)
    return tmp_path / "rows.parquet"


@pytest.mark.parametrize("size", [100, 1000, 1 << 30])
def test_each_row_is_read_once(path, size):
    table = ParquetInputFormat()
    splits = table.splits(Split(str(path), path.stat().st_size), size)
    assert [record for split in splits for record in table.read(split)] == list(enumerate(ROWS))


@pytest.mark.parametrize("columns", [["id", "name"], ["name"]])
def test_chosen_columns_and_partition_folders(tmp_path, columns):
    pq.write_to_dataset(pa.Table.from_pylist(ROWS), tmp_path / "set", ["name"])
    result = fastmr.Job(input_format=ParquetInputFormat(columns)).run(tmp_path / "set")
    expected = [{name: row[name] for name in columns} for row in ROWS]
    assert sorted((row for _, row in result), key=str) == sorted(expected, key=str)


def test_errors_name_the_file(path, write):
    with pytest.raises(JobError, match="has no column 'nme'"):
        fastmr.Job(input_format=ParquetInputFormat(["nme"])).run(path)
    with pytest.raises(JobError, match=r"cut\.parquet: not valid Parquet"):
        fastmr.Job(input_format=ParquetInputFormat).run(
            write("cut.parquet", path.read_bytes()[:99])
        )
    job = fastmr.Job(lambda _, row: (1, 1 / (row["id"] - 41)), input_format=ParquetInputFormat)
    with pytest.raises(RecordError, match=r"rows\.parquet:42: the mapper failed"):
        job.run(path, split_size=1000)


def test_rows_and_pairs_out(path, tmp_path):
    formats = {"input_format": ParquetInputFormat, "output_format": ParquetOutputFormat("zstd")}
    fastmr.Job(lambda _, row: (None, row), **formats).run(path, tmp_path / "rows")
    assert pq.read_table(tmp_path / "rows").to_pylist() == ROWS
    job = fastmr.Job(lambda _, row: (("all", 1), row["id"]), fastmr.Sum(), reducers=3, **formats)
    result = job.run(path, tmp_path / "pairs")
    assert list(result) == [(("all", 1), 4950)]
    assert result.to_arrow().to_pylist() == [{"key": {"_1": "all", "_2": 1}, "value": 4950}]


def written(rows, schema=None):
    stream = io.BytesIO()
    writer = ParquetOutputFormat(schema=schema).writer(stream)
    for row in rows:
        writer.write(None, row)
    writer.close()
    return pq.read_table(stream).to_pylist()


def test_types_widen_within_the_first_rows_and_never_lose_a_value(monkeypatch):
    rows = [{"a": None}] * 20 + [{"a": 1}] * 50 + [{"a": 1.5, "b": "x"}]
    assert written(rows) == [{"b": None} | row for row in rows]
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 100)
    assert written([{"a": 0.5}] + [{"a": 1}] * 99)[-1] == {"a": 1}
    with pytest.raises(JobError, match=r"column 'a' first needs the type double.*schema="):
        written([{"a": 1}] * 99 + [{"a": 0.5}])
    assert written(rows, {"a": pa.float64(), "b": pa.string()})[-1] == rows[-1]
    for row in {"a": 0.5}, {"a": 1 << 70}, {"a": "x"}, {"b": 1}:
        with pytest.raises(JobError, match=r"column '[ab]'"):
            written([row], {"a": pa.int64()})


@pytest.mark.parametrize("make", [pa.Table.from_pylist, pd.DataFrame, pl.DataFrame])
def test_a_table_in_and_out(make):
    assert list(fastmr.Job().run(make(ROWS))) == list(enumerate(ROWS))
    result = fastmr.Job(lambda _, row: (None, row)).run(make(ROWS))
    assert result.to_arrow().to_pylist() == ROWS


def test_a_large_frame_keeps_its_order():
    frame = pl.DataFrame({"text": [f"{at:0300}" for at in range(20_000)]})
    result = fastmr.Job(lambda at, row: (int(row["text"]) - at, 1), fastmr.Sum()).run(frame)
    assert list(result) == [(0, 20_000)]


def test_what_is_no_table():
    with pytest.raises(UsageError, match="not a table"):
        fastmr.Job().run(pa.chunked_array([[1]]))
    with pytest.raises(JobError, match="column 'value'"):
        fastmr.Job().run(fastmr.Records([(1, 1), (2, "x")])).to_arrow()
    assert fastmr.Job().run(fastmr.Records([])).to_arrow().column_names == ["key", "value"]
