import gzip
import io

import numpy as np
import pytest
import scipy.io
from scipy import sparse

import fastmr
from fastmr.bench.workloads import matrices
from fastmr.errors import JobError, RecordError
from tests.jobs.matmul.support import printed
from tests.support import CASES, cli, json_lines, parts

CLEAN = "1,1\t2\n1,2\t3\n2,1\t-4\n"
SQUARE = "1,1\t-8\n1,2\t6\n2,1\t-8\n2,2\t-12\n"
BANNER = "%%MatrixMarket matrix"


@pytest.mark.parametrize("case", json_lines(CASES / "matmul/cases.jsonl"), ids=lambda c: c["name"])
def test_gives_hadoops_cells_in_numeric_order(case, tmp_path):
    output = "--reducers", case["reducers"], "-o", tmp_path / "out"
    cli("matmul", CASES / "matmul" / case["input"], *output)
    ours, theirs = parts(tmp_path / "out"), parts(CASES / "matmul/expected" / case["name"])
    assert ours.keys() == theirs.keys()
    assert all(ours.values())
    assert b"".join(ours.values()).splitlines() == sorted(
        b"".join(theirs.values()).splitlines(),
        key=lambda line: [int(index) for index in line.split()[0].split(b",")],
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\t", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " ").replace("\t", "  "),
        CLEAN.replace(",", ";").replace("\t", ";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "A matrix\nrow,col,value\n" + CLEAN.replace("\t", ","),
        "Value,Col,Row\n2,1,1\n3,2,1\n-4,1,2\n",
        "weight,col_idx,row_idx\n2,1,1\n3,2,1\n-4,1,2\n",
        f"% A matrix\n{BANNER} coordinate integer general\n2 2 3\n1 1 2\n1 2 3\n2 1 -4\n",
        "2,1\t-4\n1,2\t1\n1,1\t2\n1,2\t2",
        "1.0e+00 1.0e+00 2\n1 2 3\n2 1 -4\n",
        f"\ufeff{BANNER} Coordinate INTEGER general\r\n%\r\n\r\n 2 2 3\r\n"
        "1 1 2\r\n%\r\n1\t2 3\r\n2 1 -4",
    ],
)
def test_a_file_as_people_save_it(text, write):
    assert printed(write("a", text), write("b", CLEAN)) == SQUARE


def test_parts_compression_and_stdin(write):
    write("a/1.gz", gzip.compress(CLEAN[:6].encode()))
    folder = write("a/2", CLEAN[6:]).parent
    assert cli("matmul", folder, "-", stdin=CLEAN.encode()).stdout.decode() == SQUARE
    assert cli("matmul", "-", "-", stdin=CLEAN.encode()).stdout.decode() == SQUARE


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("1,2", "expected 3 fields"),
        ("1,2\tx", "expected a number"),
        ("-1,2\t3", "field 1: an index is"),
        ("1,2.5\t3", "field 2: an index is"),
        (f"{2**63},2\t3", "field 1: an index is"),
    ],
)
def test_a_bad_line_is_named_or_skipped(line, reason, write):
    a, b = write("a", f"{CLEAN}{line}\n"), write("b", CLEAN)
    with pytest.raises(RecordError, match=f"a:4: .*{reason}"):
        printed(a, b)
    assert printed(a, b, max_bad_records=1) == SQUARE


@pytest.mark.parametrize("line", ["#DIV/0!\t2.5", "about 1,1\t2", "1,1\tx", "1,1,", "1,2"])
def test_a_damaged_first_cell_is_no_title(line, write):
    with pytest.raises(RecordError, match="a:1: "):
        printed(write("a", f"{line}\n{CLEAN}"), write("b", CLEAN))


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize(
    ("form", "field"),
    [(form, field) for form in (np.array, sparse.coo_array) for field in ("real", "integer")]
    + [(sparse.coo_array, "pattern")],
)
def test_reads_matrix_market_as_scipy_does(form, field, symmetry, tmp_path):
    a = np.random.default_rng(0).integers(-2, 3, (6, 6))
    a = {"general": a[:4], "symmetric": a + a.T, "skew-symmetric": a - a.T}[symmetry]
    path = tmp_path / "a.mtx"
    scipy.io.mmwrite(path, form(a / 4 if field == "real" else a), "note", field, None, symmetry)
    expected = sparse.coo_array(scipy.io.mmread(path, spmatrix=False)).toarray()
    product = fastmr.matmul(path, np.eye(6, dtype=int), split_size=20).to_numpy()
    assert np.array_equal(product, expected)
    assert product.dtype == (np.float64 if field == "real" else np.int64)


def test_writes_matrix_market_that_scipy_reads(tmp_path):
    a = sparse.random_array((300, 200), density=0.05, rng=0)
    expected = (a @ a.T).toarray()
    text = printed(a, a.T, format="mtx", reducers=3)
    assert np.allclose(scipy.io.mmread(io.StringIO(text), spmatrix=False).toarray(), expected)
    fastmr.matmul(a, a.T, tmp_path / "out", format="mtx", reducers=3)
    read = [
        scipy.io.mmread(io.BytesIO(part), spmatrix=False)
        for part in parts(tmp_path / "out").values()
    ]
    assert np.allclose(sum(read).toarray(), expected)
    assert [(part.row.min(), part.row.max()) for part in read] == [(0, 99), (100, 199), (200, 299)]


def test_an_empty_matrix_keeps_its_declared_shape(write):
    empty = write("a.mtx", f"{BANNER} coordinate real general\n2 2 0\n")
    assert printed(empty, empty, format="mtx") == empty.read_text()
    assert printed(write("nothing", ""), empty) == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("coordinate complex general\n2 2 0", "a:1: expected %%MatrixMarket"),
        ("coordinate real general\n%\n2 2", r"a:3: expected sizes \(rows, columns, entries\)"),
        ("coordinate real symmetric\n1 2 0", "a:2: .* must be square"),
        ("coordinate real general\n2 2 1\n3 1 1", r"a:3: cell \(3, 1\) is outside"),
        ("coordinate real general\n2 2 1\n0 1 1", "a:3: .* counts from 1"),
        ("coordinate integer general\n2 2 1\n1 1 .5", "a:3: the header declares integers"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 1", "a:3: .* zeros on its diagonal"),
        ("coordinate real general\n2 2 2\n1 1 1", "declares 2 entries, but has 1"),
        ("array real general\n1 2\n1\n2\n3", "a:5: this value is one more"),
        ("coordinate real general\n2 2 1\n1 1 2,500", "a:3: .*--decimal"),
        ("array real general\n1 2\n1", "declares 2 entries, but has 1"),
        ("coordinate real general\n2 1 1\n1 1 1", "shapes do not fit"),
    ],
)
def test_bad_matrix_market(text, message, write):
    with pytest.raises(JobError, match=message):
        printed(write("a", f"{BANNER} {text}\n"), write("b", CLEAN))


def test_an_array_file_never_skips_a_value(write):
    a = write("a", f"{BANNER} array real general\n1 2\nx\n1\n")
    with pytest.raises(RecordError, match="a:3"):
        printed(a, write("b", CLEAN), max_bad_records=1)


def test_index_0_is_not_matrix_market(write):
    with pytest.raises(JobError, match="index of 0"):
        printed(write("a", "0,1\t1\n"), write("b", CLEAN), format="mtx")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["M_2_2", "N_3_2"], "shapes do not fit"),
        (["M_1_2", "N_2_2"], "outside the declared shape"),
        (["M"], "starts with N"),
    ],
)
def test_a_folder_that_does_not_hold_a_product(names, message, write):
    for name in names:
        folder = write(f"in[1]/{name}", CLEAN).parent
    assert message in cli("matmul", folder, status=1).stderr.decode()


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("workload", matrices.WORKLOADS, ids=lambda workload: workload.name)
def test_workloads_on_workers(workload, resume, tmp_path, monkeypatch):
    monkeypatch.setattr("fastmr.jobs.matmul.api.INLINE_BYTES", 0)
    inputs = workload.write_inputs(tmp_path / "in", 0.01)
    fastmr.matmul(*inputs, tmp_path / "out", workers=2, reducers=2, resume=resume, tmp=tmp_path)
    assert workload.check(inputs, tmp_path / "out")
