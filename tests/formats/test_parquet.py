import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from fastmr import ParquetInputFormat, ParquetOutputFormat
from fastmr.errors import JobError, RecordError, UsageError
from fastmr.formats.base import Split
from fastmr.formats.parquet import writing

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


def test_a_file_as_spark_and_pandas_write_it(tmp_path):
    rows = [{"until": datetime.datetime(9999, 12, 31)}]
    path = tmp_path / "rows.parquet.gzip"
    pq.write_table(pa.Table.from_pylist(rows), path, compression="gzip", flavor="spark")
    assert list(fastmr.Job(input_format=ParquetInputFormat).run(path)) == list(enumerate(rows))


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


def write_rows(rows, output, schema=None, **options):
    job = fastmr.Job(reducers=0, output_format=ParquetOutputFormat(schema=schema))
    return job.run(fastmr.Records([(None, row) for row in rows]), output, **options)


def written(rows, schema=None, **options):
    write_rows(rows, stream := io.BytesIO(), schema, executor="inline", **options)
    return pq.read_table(stream)


def schemas_in(folder, pattern="part-*"):
    return {pq.read_schema(path) for path in folder.glob(pattern)}


def of_one_type(leaves):
    """A strategy for each type, which gives its values and None."""
    return st.recursive(
        st.sampled_from([st.none() | leaf for leaf in leaves]),
        lambda kinds: (
            kinds.map(lambda kind: st.none() | st.lists(kind, max_size=3))
            | st.dictionaries(st.text("abé", max_size=2), kinds, min_size=1, max_size=3).map(
                lambda members: st.none() | st.fixed_dictionaries(members)
            )
        ),
        max_leaves=4,
    )


NUMBERS = st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False) | st.integers(-99, 99)
KINDS = of_one_type([*NUMBERS, st.booleans(), st.text(), st.binary(), st.dates()])


@settings(max_examples=40)
@given(KINDS.flatmap(lambda kind: st.lists(st.fixed_dictionaries({"a": kind}), min_size=1)))
def test_rows_are_those_that_pyarrow_would_make(rows):
    expected = pa.Table.from_pylist(rows)
    with pytest.MonkeyPatch.context() as patch:
        for size in 1, 1 << 20:
            patch.setattr(writing, "_GROUP_BYTES", size)
            table = written(rows)
            assert (table.schema, table.to_pylist()) == (expected.schema, expected.to_pylist())


WIDENING = [{}] * 3 + [{"a": None}] * 20 + [{"a": 1, "c": {"x": []}}] * 50
WIDENING += [{"b": "x", "a": 1.5, "c": {"y": Decimal("10.5"), "x": [1]}}]


@pytest.mark.parametrize("options", [{"executor": "inline"}, {"workers": 2}, {"resume": True}])
def test_all_parts_get_the_types_that_all_rows_need(tmp_path, monkeypatch, options):
    monkeypatch.setattr(writing, "_GROUP_BYTES", 100)
    result = write_rows(WIDENING, tmp_path / "out", split_size=300, tmp=tmp_path, **options)
    assert len(schemas_in(tmp_path / "out")) == 1
    expected = pa.array(WIDENING).to_pylist()
    assert pl.read_parquet(tmp_path / "out" / "*.parquet").to_dicts() == expected
    assert [row for _, row in result] == expected
    sizes = [path.stat().st_size for path in (tmp_path / "out").glob("part-*")]
    assert len(sizes) > 1 and sum(sizes) == result.counters["BYTES_WRITTEN"]


def test_empty_parts_and_named_outputs_agree(tmp_path):
    def reducer(key, values, context):
        context.write_to("halves", key, key / 2 if key else 0)
        yield key, None if key else "zero"

    job = fastmr.Job(reducer=reducer, reducers=4, output_format=ParquetOutputFormat())
    job.run(fastmr.Records([(0, 0), (1, 0)]), tmp_path / "out")
    for pattern, kind in ("part-*", pa.string()), ("halves-*", pa.float64()):
        assert schemas_in(tmp_path / "out", pattern) == {
            pa.schema({"key": pa.int64(), "value": kind})
        }


def test_parts_on_a_remote_store_agree(tmp_path):
    write_rows(WIDENING, f"local://{tmp_path}/out", split_size=300, executor="inline")
    assert pq.read_table(tmp_path / "out").to_pylist() == pa.array(WIDENING).to_pylist()


def test_a_stream_gets_one_file():
    rows = [{"a": at} for at in range(10)]
    assert written(rows, split_size=3).to_pylist() == rows
    assert written([]).column_names == ["key", "value"]


@pytest.mark.parametrize("split_size", [1, 2])
@pytest.mark.parametrize(
    "values", [(1, "x"), ("x", b"x"), (True, 1), (0.5, 2**60 + 1), ([1], ["x"]), ("", "\ud800")]
)
def test_a_column_that_fits_no_type(values, split_size):
    with pytest.raises(JobError, match="column 'a"):
        written([{"a": value} for value in values], split_size=split_size)


@pytest.mark.parametrize(
    ("value", "kind", "stored"),
    [
        (1, pa.float32(), 1.0),
        (2.0, pa.int8(), 2),
        (2**64 - 1, pa.uint64(), 2**64 - 1),
        ("x", pa.dictionary(pa.int32(), pa.string()), "x"),
        ((1, 2), pa.list_(pa.int8(), 2), [1, 2]),
        ((1, "x"), pa.struct({"n": pa.int8(), "s": pa.string()}), {"n": 1, "s": "x"}),
        ({1: "x"}, pa.map_(pa.int8(), pa.string()), [(1, "x")]),
        (86_400, pa.timestamp("s"), datetime.datetime(1970, 1, 2)),
    ],
)
def test_a_given_schema(value, kind, stored):
    table = written([{"a": value}, {"a": value}], {"b": pa.string(), "a": kind}, split_size=1)
    assert table.to_pylist() == [{"b": None, "a": stored}] * 2


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        *((row, pa.int8()) for row in ({"a": 0.5}, {"a": 1 << 70}, {"a": "5"}, {"b": 1})),
        ({"a": [0.5]}, pa.list_(pa.int8())),
        ({"a": {"k": 0.5}}, pa.map_(pa.string(), pa.int8())),
        ({"a": {"x": 1, "b": 2}}, pa.struct({"x": pa.int8()})),
    ],
)
def test_a_given_schema_never_loses_a_value(row, kind):
    with pytest.raises(JobError, match=r"column '[ab]'"):
        written([row], {"a": kind})


def test_a_required_column_refuses_none():
    with pytest.raises(JobError, match="'a'"):
        written([{"a": None}], [pa.field("a", pa.int8(), nullable=False)])


def test_a_table_goes_out_with_its_own_types(tmp_path):
    def mapper(key, value, context):
        numbers = np.zeros(2, np.int32)
        context.write(None, {"n": None, "s": "first"})
        for numbers[:] in 1, 2:
            times = pa.array(numbers.astype(np.int64), pa.timestamp("ns"))
            context.write_many(None, pa.table({"n": numbers, "at": times, "s": ["a", None]}))
        context.write_many(None, pl.DataFrame({"s": ["last"]}))

    job = fastmr.Job(mapper, reducers=0, output_format=ParquetOutputFormat())
    result = job.run(fastmr.Records([(0, 0)]), tmp_path / "out", executor="inline")
    table = pq.read_table(tmp_path / "out")
    assert table.schema.types == [pa.int32(), pa.large_string(), pa.timestamp("ns")]
    assert table["n"].to_pylist() == [None, 1, 1, 2, 2, None]
    assert table["s"].to_pylist() == ["first", "a", None, "a", None, "last"]
    assert result.counters["MAP_OUTPUT_RECORDS"] == 6


def test_row_groups_fit_the_memory_budget(tmp_path):
    rows = [{"text": f"{at:01000}"} for at in range(10_000)]
    write_rows(rows, tmp_path / "out", memory="32M", executor="inline")
    for part in map(pq.read_metadata, (tmp_path / "out").glob("part-*")):
        assert part.row_group(0).total_byte_size < 6 << 20


def test_a_result_in_a_partition_folder_keeps_its_pairs(tmp_path):
    job = fastmr.Job(output_format=ParquetOutputFormat())
    assert list(job.run(fastmr.Records([("a", 1)]), tmp_path / "day=1")) == [("a", 1)]


def test_batches_of_long_repeated_strings_fit_their_memory(tmp_path):
    pq.write_table(pa.table({"text": ["x" * 5000] * 1000}), path := tmp_path / "long.parquet")
    batches = ParquetInputFormat().batches(Split(str(path), path.stat().st_size), 100_000)
    assert max(batch.nbytes for _, batch in batches) <= 100_000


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
