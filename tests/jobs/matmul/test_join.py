"""Every way of joining gives the same cells as plain Python."""

import random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse

import fastmr
from fastmr._ext.base.system import cpu_levels, load_simd
from fastmr.bench.columns import integers, write_rows
from fastmr.errors import JobError
from fastmr.jobs.matmul import join, tiles
from tests.jobs.matmul.support import as_text, printed, product_of
from tests.support import INTERPRETER_BYTES, peak_memory


@st.composite
def operands(draw):
    indices = st.integers(0, 12) | st.integers(0, 10**5) | st.integers(0, 2**63 - 1)
    axes = [st.sampled_from(draw(st.lists(indices, min_size=1, max_size=8))) for _ in range(3)]
    kinds = st.sampled_from([st.integers(-(10**8), 10**8), st.floats(-1e100, 1e100)])
    return [
        draw(st.lists(st.tuples(*axes[side : side + 2], draw(kinds)), max_size=30))
        for side in (0, 1)
    ]


@settings(max_examples=150)
@given(operands(), st.sampled_from(["1K", "16K", "1G"]), st.integers(1, 3))
def test_small_products(tmp_path_factory, cells, memory, reducers):
    folder = tmp_path_factory.mktemp("operands")
    for name, operand in zip("ab", cells, strict=True):
        (folder / name).write_text(as_text(operand))
    text = printed(folder / "a", folder / "b", memory=memory, reducers=reducers)
    assert text == as_text(product_of(*cells))


def scatter(rows, columns, count, seed):
    draw = random.Random(seed)
    return [(draw.choice(rows), draw.choice(columns), draw.random() - 0.5) for _ in range(count)]


def upto(last, step=1):
    return range(1, last * step + 1, step)


SHAPES = {  # rows, inner indices, columns, and the cells of each operand
    "sparse": (upto(3000), upto(3000), upto(3000), 12_000, 12_000),
    "wide": (upto(3000), upto(3000), upto(10**6), 12_000, 12_000),
    "crowded": (upto(300), upto(300), [*upto(200), 70_000], 3000, 6000),
    "hypersparse": (upto(999, 10**15), upto(999, 10**15), upto(999, 10**15), 6000, 9000),
    "well filled": (upto(20), upto(90), upto(90), 2000, 30_000),
    "one long row": (upto(1), upto(30_000), upto(10**9), 40_000, 40_000),
    "long right rows": (upto(2), upto(2), upto(10**5), 9, 60_000),
    "repeats": (upto(2), upto(2), upto(2), 20_000, 20_000),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_results_do_not_depend_on_the_run(shape, write, joins):
    rows, inner, columns, *counts = SHAPES[shape]
    a, b = scatter(rows, inner, counts[0], 1), scatter(inner, columns, counts[1], 2)
    paths = write("a", as_text(a)), write("b", as_text(b))
    expected = as_text(product_of(a, b)).splitlines()
    for options in ({"workers": 3, "split_size": "50K"}, {"memory": "2M"}, {"memory": "200K"}):
        assert printed(*paths, **options).splitlines() == expected
    assert joins[0].is_resident
    assert shape == "repeats" or not joins[-1].is_resident


@pytest.mark.parametrize("step", [1, 10**12])
@pytest.mark.parametrize("crowded", [False, True])
def test_bands_pick_the_right_rows_that_they_meet(step, crowded, write, joins, monkeypatch):
    """Where a band meets more of them than fit, it streams the right operand after all."""
    picked, pick = [], join.Join._pick_rows
    monkeypatch.setattr(join.Join, "_pick_rows", lambda *a: picked.append(pick(*a)) or picked[-1])
    inner = upto(20_000, step)
    a, b = scatter(upto(9000), inner, 15_000, 1), scatter(inner, upto(10**6), 60_000, 2)
    a += scatter([7], inner, 20_000 * crowded, 3)
    text = printed(write("a", as_text(a)), write("b", as_text(b)), memory="2M")
    assert text.splitlines() == as_text(product_of(a, b)).splitlines()
    assert any(picked) and all(picked) != crowded


@pytest.mark.parametrize("level", cpu_levels())
def test_the_accumulators_of_each_cpu_level(level, write, monkeypatch):
    for name in ("dense", "sorting"):
        monkeypatch.setattr(join, name, load_simd(f"fastmr._ext.matmul.{name}_simd", level))
    columns = [*upto(300), *upto(9, 10**4)]  # rows with and without a far column
    a, b = scatter(upto(200), upto(200), 600, 1), scatter(upto(200), columns, 2000, 2)
    assert printed(write("a", as_text(a)), write("b", as_text(b))) == as_text(product_of(a, b))


@pytest.fixture(params=[*cpu_levels(), "BLAS"])
def kernel(request, monkeypatch):
    if request.param == "BLAS":
        monkeypatch.setattr(join, "_BLAS_PRODUCTS", 0)
    else:
        module = load_simd("fastmr._ext.matmul.product_simd", request.param)
        monkeypatch.setattr(tiles, "kernel", module)
    return request.param


def test_tiles_give_the_floats_of_the_sparse_join(kernel, joins):
    draw = np.random.default_rng(0)
    a, b = draw.normal(size=(251, 201)), draw.normal(size=(201, 37))
    product = fastmr.matmul(a, b, workers=1).to_numpy()
    assert (joins[0].is_tiled, joins[0].uses_blas) == (True, kernel == "BLAS")
    in_order = sum(np.outer(column, row) for column, row in zip(a.T, b, strict=True))
    assert np.allclose(product, in_order, 0, 1e-12 if kernel == "BLAS" else 0)


@pytest.mark.parametrize("memory", ["1G", "1M"])
@pytest.mark.parametrize("fill", [1, 0.6])
def test_well_filled_integer_matrices(fill, memory, joins, kernel):
    draw = np.random.default_rng(0)
    shapes = (400, 380), (380, 420)
    a, b = (draw.integers(-3, 4, shape) for shape in shapes)
    in_a, in_b = (draw.random(shape) < fill for shape in shapes)
    in_a[7, 1:] &= fill == 1  # so that some pairs never meet
    a, b = a * in_a, b * in_b
    stored = [sparse.coo_array((m[at], at.nonzero()), m.shape) for m, at in ((a, in_a), (b, in_b))]
    product = fastmr.matmul(*stored, memory=memory).to_scipy()
    assert joins[0].is_tiled
    assert product.dtype == np.int64
    assert np.array_equal(product.toarray(), a @ b)
    product.data[:] = 1
    assert np.array_equal(product.toarray(), in_a @ in_b)


def test_integers_that_float64_would_round_stay_exact(joins):
    a, b = np.random.default_rng(0).integers(2**26, 2**27, (2, 260, 260))
    assert np.array_equal(fastmr.matmul(a, b).to_numpy(), a @ b)
    assert joins[0].is_tiled


def test_a_missing_cell_does_not_meet_infinity(joins):
    a, b = np.random.default_rng(0).random((2, 270, 270))
    assert np.allclose(fastmr.matmul(a, b).to_numpy(), a @ b, 1e-13, 0)
    a[0, 0], b[0, 0] = 0, np.inf
    product = fastmr.matmul(sparse.csr_array(a), b).to_numpy()
    assert np.isfinite(product[0]).all()
    assert np.isinf(product[1:, 0]).all()
    assert joins[1].is_tiled


@pytest.mark.parametrize("memory", ["1G", "1K"])
@pytest.mark.parametrize("column", [1, 10**5, 10**12])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([(1, 1, 2**32)], [(1, 2, 2**31)]),
        ([(1, 1, 2**31), (1, 2, 2**31)], [(1, 2, 2**31), (2, 2, 2**31)]),
        ([(1, 1, 2**62), (1, 1, 2**62)], [(1, 2, 1)]),
        ([(1, 1, 2**63)], [(1, 2, 1)]),
    ],
    ids=["product", "sum", "repeat", "input"],
)
def test_overflow_is_an_error_unless_a_value_is_a_float(a, b, column, memory, write):
    b = [*b, (1, column, 1)]
    with pytest.raises(JobError, match="integer overflow"):
        printed(write("a", as_text(a)), write("b", as_text(b)), memory=memory)
    b.append((9, 1, 0.5))
    text = printed(write("a", as_text(a)), write("b", as_text(b)), memory=memory)
    assert text == as_text(product_of(a, b))


def test_the_extreme_integers_are_exact(write):
    a, b = [(1, 1, 2**63 - 1), (2, 1, -(2**63))], [(1, 1, 1)]
    assert printed(write("a", as_text(a)), write("b", as_text(b))) == as_text(a)


@pytest.mark.memory
def test_operands_of_ten_times_the_budget(tmp_path):
    """Two permutations, which take 32 bytes a row as blocks."""
    budget, count = 8 << 20, 2_700_000
    draw = np.random.default_rng(0)
    first, second, order = (draw.permutation(count) + 1 for _ in range(3))
    for name, targets in (("a", first), ("b", second)):
        rows = iter(np.array_split(order, range(500_000, count, 500_000)))

        def lines(size, rows=rows, targets=targets):
            return integers(row := next(rows)), b",", integers(targets[row - 1]), b"\t3\n"

        write_rows(tmp_path / name, count, lines)
    output = tmp_path / "out"
    peak = peak_memory("matmul", tmp_path / "a", tmp_path / "b", "--memory", budget, "-o", output)
    assert peak < budget + INTERPRETER_BYTES
    text = (output / "part-r-00000").read_bytes().replace(b",", b" ")
    cells = np.fromstring(text, np.int64, sep=" ").reshape(-1, 3).T
    assert np.array_equal(cells, [np.arange(count) + 1, second[first - 1], np.full(count, 9)])
