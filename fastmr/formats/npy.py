"""Reads the rows of a NumPy .npy file. Nothing is ever unpickled."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.errors import JobError
from fastmr.formats.base import Split

_MAX_HEADER_BYTES = 1 << 14


class NpyLayout(NamedTuple):
    start: int  # where the numbers begin
    rows: int
    width: int
    dtype: np.dtype[Any]
    by_column: bool


def settle_npy(file: Split) -> NpyLayout | None:
    """None for a file of another kind."""
    with file.open() as stream:
        magic = stream.read(np.lib.format.MAGIC_LEN)
        if not magic.startswith(np.lib.format.MAGIC_PREFIX):
            return None
        header = io.BytesIO(stream.read(_MAX_HEADER_BYTES))
    try:
        if magic[-2] == 1:
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(header)
        else:
            shape, by_column, dtype = np.lib.format.read_array_header_2_0(header)
    except Exception as error:  # NumPy lets the errors of Python's own parser through
        raise JobError(f"{file.name} has a damaged .npy header: {error}") from None
    start = len(magic) + header.tell()
    if dtype.kind not in "biuf" or len(shape) not in (1, 2) or min(shape) < 0 or 0 in shape[1:]:
        raise JobError(f"{file.name} holds {dtype} in the shape {shape}, not rows of real numbers")
    rows, width = shape[0], shape[1] if shape[1:] else 1
    if by_column and file.compressed:
        raise JobError(f"{file.name} is in Fortran order, and must be uncompressed to be read")
    if not file.compressed and file.size != start + rows * width * dtype.itemsize:
        raise JobError(f"{file.name} does not have the size that its header gives")
    return NpyLayout(start, rows, width, dtype, by_column)


def read_npy(split: Split, numbers: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """(first row's number, rows) for the split's part of the rows, about `numbers` at a time."""
    start, rows, width, dtype, by_column = split.layout
    first, end = rows * split.start // split.size, rows * split.end // split.size
    step = numbers // width + 1
    with split.open() as stream:
        if split.compressed:
            stream.read(start)
        else:
            stream.seek(start + first * width * dtype.itemsize)
        for row in range(first, end, step):
            count = min(step, end - row)
            if not by_column:
                yield row, _read(stream, split, count * width).reshape(count, width)
                continue
            chunk = np.empty((count, width), dtype)
            for column in range(width):
                stream.seek(start + (column * rows + row) * dtype.itemsize)
                chunk[:, column] = _read(stream, split, count)
            yield row, chunk


def _read(stream: IO[bytes], split: Split, count: int) -> NDArray[Any]:
    dtype = split.layout.dtype
    data = stream.read(count * dtype.itemsize)
    if len(data) < count * dtype.itemsize:
        raise JobError(f"{split.name} does not have the size that its header gives")
    return np.frombuffer(data, dtype)
