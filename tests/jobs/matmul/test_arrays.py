import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse

import fastmr
from fastmr.errors import JobError, UsageError

FORMS = ["csr", "csc", "coo", "lil", "dok", "matrix", "numpy", "fortran"]


def operand(shape, fill, dtype, form, seed):
    draw = np.random.default_rng(seed)
    array = (draw.random(shape) * 100 * (draw.random(shape) < fill)).astype(dtype)
    others = {"numpy": np.array, "fortran": np.asfortranarray, "matrix": sparse.csr_matrix}
    return array, others[form](array) if form in others else sparse.coo_array(array).asformat(form)


KINDS = st.tuples(
    st.sampled_from([0, 0.02, 0.3, 1]),
    st.sampled_from([bool, np.int8, np.uint64, np.int64, np.float32, np.float64]),
    st.sampled_from(FORMS),
    st.integers(0, 99),
)


@settings(max_examples=120)
@given(st.lists(st.sampled_from([0, 1, 2, 7, 70]), min_size=3, max_size=3), KINDS, KINDS)
def test_agrees_with_scipy(sizes, left, right):
    (a, given_a), (b, given_b) = operand(sizes[:2], *left), operand(sizes[1:], *right)
    dtype = np.float64 if "f" in (a.dtype.kind, b.dtype.kind) else np.int64
    expected = (sparse.csr_array(a.astype(dtype)) @ sparse.csr_array(b.astype(dtype))).toarray()
    for memory in ("1G", "16K"):  # the larger ones then take the join
        product = fastmr.matmul(given_a, given_b, memory=memory)
        product.to_scipy().check_format(full_check=True)
        for array in (product.to_numpy(), product.to_scipy().toarray()):
            np.testing.assert_allclose(array, expected, 1e-13, strict=True)


def test_hypersparse_shapes_take_no_memory():
    side = 10**15
    a = sparse.coo_array(([2, 3], ([side - 1, 5], [7, side - 1])), (side, side))
    product = fastmr.matmul(a, a.T).to_scipy()
    assert product.shape == (side, side)
    assert (product.row.tolist(), product.col.tolist()) == ([5, side - 1], [5, side - 1])
    assert product.data.tolist() == [9, 4]


def test_repeats_in_a_sparse_matrix_add_up_without_wrapping():
    values = np.array([100, 1, 100], np.int8)
    coo = sparse.coo_array((values, ([0, 0, 0], [1, 0, 1])), (1, 2))
    csr = sparse.csr_array((values, [1, 0, 1], [0, 3]), (1, 2))
    for a in (coo, csr):
        assert fastmr.matmul(a, np.eye(2, dtype=int)).to_numpy().tolist() == [[1, 200]]


def test_an_arrays_row_0_is_a_files_row_1(write):
    product = fastmr.matmul(np.array([[1, 2], [3, 4]]), write("b", "1,3\t10\n"))
    assert list(product) == [((1, 3), 10), ((2, 3), 30)]
    assert product.to_numpy().tolist() == [[0, 0, 10], [0, 0, 30]]


def test_an_array_and_large_files_meet_on_workers(write, monkeypatch, joins):
    monkeypatch.setattr("fastmr.jobs.matmul.api.INLINE_BYTES", 0)
    product = fastmr.matmul(np.array([[1, 2], [3, 4]]), write("b", "2,1\t0.5\n"), workers=2)
    assert product.to_scipy().toarray().tolist() == [[1], [2]]
    held = fastmr.matmul(np.eye(2), np.eye(2))
    assert list(fastmr.matmul(held, write("b", "2,1\t0.5\n"))) == [((1, 1), 0), ((2, 1), 0.5)]


@pytest.mark.parametrize("memory", ["1G", "40M", "1M"])
def test_a_product_in_memory_on_disk_or_partly_in_each(memory, joins):
    a = sparse.random_array((40_000, 40_000), density=1e-4, rng=0)
    assert abs(fastmr.matmul(a, a, memory=memory).to_scipy() - a @ a).max() < 1e-14


def test_a_file_that_counts_from_0_is_no_array(write):
    path = write("zero", "0,1\t2\n1,1\t3\n")
    with pytest.raises(JobError, match="zero has an index of 0"):
        fastmr.matmul(path, np.ones((1, 1)))
    product = fastmr.matmul(path, path)
    assert list(product) == [((0, 1), 6), ((1, 1), 9)]
    for use in (product.to_numpy, product.to_scipy, lambda: fastmr.matmul(product, np.eye(1))):
        with pytest.raises(JobError, match="zero has an index of 0"):
            use()


@pytest.mark.parametrize("format", ["text", "mtx"])
@pytest.mark.parametrize(("folder", "joined"), [(None, False), (None, True), ("out", True)])
def test_one_product_feeds_the_next(folder, joined, format, tmp_path, request):
    if joined:
        request.getfixturevalue("joins")
    a = np.arange(12).reshape(3, 4)
    first = fastmr.matmul(a, a.T, folder and tmp_path / folder, format=format, reducers=2)
    assert np.array_equal(first.to_numpy(), a @ a.T)
    assert dict(first)[1, 2] == 38
    assert np.array_equal(fastmr.matmul(first, first).to_numpy(), a @ a.T @ a @ a.T)
    assert np.array_equal(fastmr.matmul(first, a / 2).to_numpy(), a @ a.T @ a / 2)
    assert np.array_equal(fastmr.matmul(first, a, memory="1K").to_numpy(), a @ a.T @ a)


def test_a_product_is_input_for_any_job():
    product = fastmr.matmul(np.eye(2, dtype=int), np.array([[1, 2], [3, 4]]))
    job = fastmr.Job(lambda place, value: (place[0], value), fastmr.Sum())
    assert dict(job.run(product)) == {1: 3, 2: 7}


@pytest.mark.parametrize(
    ("a", "error", "message"),
    [
        (np.ones(2), UsageError, "two dimensions"),
        (np.ones((2, 2), complex), UsageError, "complex128"),
        (np.ma.masked_equal(np.eye(2), 0), UsageError, "masked"),
        (np.ones((2, 3)), JobError, "has 3 columns, but .* has 2 rows"),
        (np.ones((2, 1)), JobError, "shapes do not fit"),
        (np.full((1, 2), 2**63, np.uint64), JobError, "overflow"),
        (sparse.csr_array(([1, 1], [0, 9], [0, 2]), (1, 2)), UsageError, "malformed"),
        (fastmr.Records([(1, 2)]), UsageError, "a matrix is"),
    ],
)
def test_refusals(a, error, message):
    with pytest.raises(error, match=message):
        fastmr.matmul(a, np.eye(2, dtype=int))
