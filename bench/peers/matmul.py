"""Polars reads and writes the text, which it does fastest; the peer multiplies."""

import operator

from bench.peers.calls import warm_timing


def read(path):
    import polars as pl

    with open(path, "rb") as file:
        text = file.read().replace(b"\t", b",")
    schema = {"i": pl.Int32, "j": pl.Int32, "v": pl.Float64}
    return [column.to_numpy() for column in pl.read_csv(text, has_header=False, schema=schema)]


def load(inputs, build):
    a, b = map(read, inputs)
    side = 1 + int(max(index.max() for index in (*a[:2], *b[:2])))
    return build(*a, side), build(*b, side)


def write(cells, output):
    import polars as pl

    rows = pl.LazyFrame(dict(zip("ijv", cells, strict=True)))
    lines = rows.select(pl.concat_str("i", "j", separator=","), "v")
    lines.sink_csv(output, separator="\t", include_header=False, quote_style="never")


def as_scipy(i, j, v, side):
    from scipy import sparse

    return sparse.csr_array((v, (i, j)), (side, side))


def as_graphblas(i, j, v, side):
    from bench.peers.suitesparse import Matrix

    return Matrix.from_cells(i, j, v, side)


def as_numpy(i, j, v, side):
    import numpy as np

    matrix = np.zeros((side, side))
    matrix[i, j] = v
    return matrix


def scipy(inputs, output):
    a, b = load(inputs, as_scipy)
    product = a @ b
    product.sort_indices()
    product = product.tocoo(copy=False)
    write((product.row, product.col, product.data), output)


def graphblas(inputs, output):
    a, b = load(inputs, as_graphblas)
    write((a @ b).cells(), output)


def numpy(inputs, output):
    a, b = load(inputs, as_numpy)
    product = a @ b
    write((*(places := product.nonzero()), product[places]), output)


def fastmr_product(a, b):
    import fastmr

    product = fastmr.matmul(a, b)
    return product.to_scipy() if hasattr(b, "tocoo") else product.to_numpy()


def sparse_pair(inputs):
    return load(inputs, as_scipy)


def full_pair(inputs):
    return load(inputs, as_numpy)


def with_vector(inputs):
    import numpy as np

    a, _ = sparse_pair(inputs)
    return a, np.random.default_rng(0).random((a.shape[1], 1))


def in_memory(inputs, output, name, operands):
    """Writes the seconds of the product alone, its size, and its image of a vector."""
    import numpy as np

    if name == "GraphBLAS":
        a, b = load(inputs, as_graphblas)
        seconds, product = warm_timing(lambda: a @ b)
        product = as_scipy(*product.cells(), product.side)
    else:
        a, b = globals()[operands](inputs)
        multiply = fastmr_product if name == "fastmr" else operator.matmul
        seconds, product = warm_timing(lambda: multiply(a, b))
    image = product @ np.arange(1, product.shape[1] + 1)
    np.savetxt(output, [seconds, product.size, *image])
