"""Arrays that are multiplied where they lie give the cells that the join gives."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse

import fastmr
from fastmr._ext.base.system import cpu_levels, load_simd
from fastmr.jobs.matmul import compressed, direct
from fastmr.jobs.matmul.product import HeldProduct
from tests.jobs.matmul.support import as_text, printed, product_of


@pytest.fixture(params=cpu_levels(), scope="module")
def level(request):
    with pytest.MonkeyPatch.context() as patch:
        for module in (compressed, direct):
            kernels = load_simd("fastmr._ext.matmul.direct_simd", request.param)
            patch.setattr(module, "kernels", kernels)
        patch.setattr(direct, "_MIN_TERMS", 100)
        yield


@st.composite
def operand(draw, shape, forms):
    """An array, and its cells: with zeros of both signs, empty lines, and in any stored order."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    values = random.normal(size=shape) * 50 * (random.random(shape) < 0.8)
    values = values.astype(draw(st.sampled_from([np.float64, np.float32, np.int16])))
    form = draw(st.sampled_from(forms))
    present = random.random(shape) < (1 if form in "CF" else draw(st.sampled_from([0.05, 0.7])))
    present[0, 0] = True
    places = random.permutation(np.argwhere(present)).T
    cells = list(zip(*(places + 1).tolist(), values[*places].tolist(), strict=True))
    if form in "CF":
        return np.array(values, order=form), cells
    index_type = draw(st.sampled_from([np.int32, np.int64]))
    array = sparse.coo_array((values[*places], places.astype(index_type)), shape).asformat(form)
    if form != "coo" and draw(st.booleans()):
        for start, end in zip(array.indptr, array.indptr[1:], strict=False):
            for items in (array.indices, array.data):
                items[start:end] = items[start:end][::-1]
        array = type(array)((array.data, array.indices, array.indptr), shape)
    return array, cells


@st.composite
def operands(draw):
    sizes = draw(st.lists(st.sampled_from([1, 3, 20, 45]), min_size=3, max_size=3))
    compressed, full = ["csr", "csc", "coo"], ["C", "F"]
    forms = draw(st.permutations([compressed, draw(st.sampled_from([compressed, full]))]))
    return draw(operand(sizes[:2], forms[0])), draw(operand(sizes[1:], forms[1]))


@settings(max_examples=60)
@given(operands(), st.integers(1, 3))
def test_cells_and_digits_are_those_of_plain_python(level, both, workers):
    (a, a_cells), (b, b_cells) = both
    product, expected = fastmr.matmul(a, b, workers=workers), product_of(a_cells, b_cells)
    assert isinstance(product, HeldProduct)
    assert as_text((*place, value) for place, value in product) == as_text(expected)
    assert product.counters["REDUCE_OUTPUT_RECORDS"] == product.to_scipy().nnz == len(expected)
    full = np.zeros(product.shape, type(expected[0][2]))
    for row, column, value in expected:
        full[row - 1, column - 1] = value
    assert product.to_numpy().tobytes() == full.tobytes()


def test_long_and_short_columns_meet_a_vector(level):
    random = np.random.default_rng(0)
    a = sparse.csc_array(
        random.normal(size=(700, 90)) * (random.random((700, 90)) < np.arange(90) / 89)
    )
    vector = random.normal(size=(90, 1))
    in_order = sum(column * factor for column, factor in zip(a.toarray().T, vector, strict=True))
    assert np.array_equal(fastmr.matmul(a, vector).to_numpy()[:, 0], in_order)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_nothing_is_shared_with_the_operands_or_an_export(form):
    a = form(np.array([[1.0, 2], [3, 4]]))
    product = fastmr.matmul(a, a)
    a *= 0
    product.to_numpy()[:] = product.to_scipy().data[:] = 0
    assert dict(product) == {(1, 1): 7, (1, 2): 10, (2, 1): 15, (2, 2): 22}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.lil_array])
@pytest.mark.parametrize("sign", [1, -1])
def test_integers_that_float64_would_round(form, sign):
    a, b = np.array([[sign * 2**26, sign * 2**26, 1]]), np.array([[2**26], [2**26], [sign]])
    assert fastmr.matmul(form(a), form(b)).to_numpy().item() == sign * (2**53 + 1)


def test_an_empty_row_does_not_meet_infinity_in_the_next_product():
    first = fastmr.matmul(sparse.csr_array([[0.0], [2]]), np.ones((1, 1)))
    assert printed(first, np.full((1, 1), np.inf)) == "2,1\tinf\n"


def test_a_product_beyond_the_budget_takes_the_join():
    a = np.arange(600.0)[:, None]
    product = fastmr.matmul(a, a.T, memory="4M")
    assert not isinstance(product, HeldProduct)
    assert np.array_equal(product.to_numpy(), a * a.T)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("indices", "starts"), [([0, 2], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 99, 2])]
)
def test_a_malformed_matrix_is_refused(level, form, indices, starts):
    bad = form(([1.0, 1.0], indices, starts), (2, 2))
    for a, b in ((bad, np.eye(2)), (sparse.eye_array(2), bad)):
        for multiply in (fastmr.matmul, printed):
            with pytest.raises(fastmr.UsageError, match="malformed"):
                multiply(a, b)
