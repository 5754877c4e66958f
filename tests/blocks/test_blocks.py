import gzip
import io
import os

import numpy as np
import pytest

import fastmr
from tests.support import cold

ROWS = np.random.default_rng(0).integers(-999, 999, (9000, 3)) / 8


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def read(input, **options):
    with fastmr.Blocks(input, **options) as blocks:
        return np.concatenate(blocks.map(np.copy))


def test_blocks_are_the_same_in_any_run(write):
    lines = [",".join(map(str, row)) + "\n" for row in ROWS.tolist()]
    files = [write("a", "".join(lines[:10])), write("b", ""), write("c", "".join(lines[10:]))]

    def sums(input, **options):
        with fastmr.Blocks(input, **options) as blocks:
            assert blocks.shape == ROWS.shape
            return blocks.map(lambda rows, power: (len(rows), (rows / 7).sum() ** power), 3)

    expected = sums(ROWS, workers=1)
    assert len(expected) > 2
    assert sums(files, workers=3, split_size=5000) == sums(files, memory="8M") == expected


def test_a_share_keeps_its_cache_on_disk_or_in_memory():
    def visit(share):
        share.cache["visits"] = share.cache.get("visits", 0) + 1
        total = 0
        for block in share:
            block.cached("sums", float)[:] += block.rows[:, 0]
            total += block.cached("sums", float).sum()
        return share.cache["visits"], total

    for memory in ("16M", "1G"):
        with fastmr.Blocks(np.arange(400_000), workers=2, memory=memory) as blocks:
            for number in (1, 2, 3):
                visits, totals = zip(*blocks.map_shares(visit), strict=True)
                assert visits == (number, number)
                assert sum(totals) == number * sum(range(400_000))


def test_closing_frees_the_workers_and_the_scratch(tmp_path):
    def shares_held(rows):
        from fastmr.blocks import share

        return len(share._unpickled)

    for _ in range(2):
        with fastmr.Blocks(ROWS, tmp=tmp_path) as blocks:
            assert set(blocks.map(shares_held)) == {1}
    assert os.listdir(tmp_path) == []
    with pytest.raises(fastmr.UsageError, match="closed"):
        blocks.map(len)


def test_blocks_may_be_closed_in_another_context():
    blocks = cold(fastmr.Blocks, ROWS, workers=1)
    assert np.array_equal(blocks.take([8999, 0, 8999]), ROWS[[8999, 0, 8999]])
    with pytest.raises(IndexError):
        blocks.take([9000])
    blocks.close()


def test_a_failure_shows_the_rows_and_the_users_traceback():
    def scribble(rows):
        rows[0] = 1

    with fastmr.Blocks(ROWS[:5]) as blocks:
        with pytest.raises(fastmr.JobError, match=r"(?s)rows 1 to 5.*in scribble.*read-only"):
            blocks.map(scribble)
        assert blocks.map(len) == [5]


@pytest.mark.parametrize("array", [ROWS, np.asfortranarray(ROWS), ROWS.astype(">f4"), ROWS > 0])
def test_npy_of_any_type_and_order(write, array):
    path = write("rows.npy", npy(array))
    assert np.array_equal(read(path, split_size=7001), array)
    assert np.array_equal(read(path, columns="3,1", limit=5), array[:5, [2, 0]])


def test_npy_that_is_flat_or_compressed(write):
    assert np.array_equal(read(write("a.npy.gz", gzip.compress(npy(ROWS[:, 0]), 1))), ROWS[:, :1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(ROWS)[:-8], "does not have the size"),
        (npy(ROWS)[:20], "damaged .npy header"),
        (npy(np.array([{}, {}])), "not rows of real numbers"),
        (npy(np.ones((2, 2, 2))), "not rows of real numbers"),
        (npy(np.array([[1, 2], [3, np.nan]])), "rows.npy:2: field 2: expected a finite number"),
    ],
    ids=range(5),
)
def test_bad_npy(write, content, message):
    with pytest.raises(fastmr.JobError, match=message):
        read(write("rows.npy", content))


def test_bad_rows_are_skipped_only_if_allowed(write):
    files = [write("a.csv", "x,y\n1,2\n3,oops\n5,6\n7,8\n"), write("b", npy([[np.inf, 1], [9, 0]]))]
    with pytest.raises(fastmr.RecordError, match=r"a\.csv:3: field 2"):
        read(files, workers=1)
    with fastmr.Blocks(files, max_bad_records=2) as blocks:
        assert blocks.take(range(4)).tolist() == [[1, 2], [5, 6], [7, 8], [9, 0]]
        assert [error.line for error in blocks.bad_records] == [3, 1]
        assert "header" in blocks.notes[0]


def test_files_must_agree(write):
    first, swapped = write("a", "x,y\n1,2\n"), write("b", "y,x\n4,3\n")
    with pytest.raises(fastmr.JobError, match=r"c has rows of 3 numbers, and .*a of 2"):
        read([first, write("c", "1,2,3\n")])
    with pytest.raises(fastmr.JobError, match="b has the columns y, x, after x, y"):
        read([first, swapped])
    assert read([first, swapped], columns=["x", "y"]).tolist() == [[1, 2], [3, 4]]


def test_any_input_of_a_job(write, tmp_path):
    def pairs(offset, line):
        yield line, [len(line), offset]

    path, expected = write("in.txt", "a\nbcd\n"), [[1, 0], [3, 2]]
    job = fastmr.Job(mapper=pairs)
    assert read(fastmr.Input(path, mapper=pairs)).tolist() == expected
    assert read(job.run(path)).tolist() == expected
    assert read(job.run(path, tmp_path / "out")).tolist() == expected
    assert read(fastmr.Records(enumerate(np.array(expected)))).tolist() == expected
    rows = fastmr.Records([(0, {"id": "a", "x": "1", "y": 0}), (1, {"y": 2, "x": 3})])
    assert read(rows, columns="x,y").tolist() == expected


@pytest.mark.parametrize("split_size", [100, None])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([(1, 2), (1, 2, 3)], "expected 2 numbers, found 3|has rows of 3 numbers"),
        ([(1, 2), (1, None)], ":2: field 2: expected a finite number, found None"),
        ([{"x": 1, "y": 2}, {"y": 1, "x": 2}], "fields x, y, in that order|columns y, x"),
    ],
)
def test_bad_records(values, message, split_size):
    with pytest.raises(fastmr.JobError, match=message):
        read(fastmr.Records(enumerate(values)), split_size=split_size, workers=1)
