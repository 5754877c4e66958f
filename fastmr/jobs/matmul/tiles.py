"""Multiplies well-filled matrices with BLAS, a tile at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastmr._ext.matmul.arrays import fill_tile, write_tile
from fastmr._ext.matmul.cells import CellSink
from fastmr.jobs.matmul.matrix import Band, Matrix

Tile = NDArray[np.float64]
_MAX_TILE_BYTES = 64 << 20


def multiply_tiles(
    left: Matrix, right: Matrix, band: Band, out: CellSink, memory: int
) -> Iterator[Band]:
    """Write the band's rows of the product. Where BLAS would be wrong, yield them instead."""
    cells = min(memory // 10, _MAX_TILE_BYTES) // 8
    band = Band(max(band.first_row, left.first_row), min(band.last_row, left.last_row))
    inner = Band(max(left.first_column, right.first_row), min(left.last_column, right.last_row))
    # Integers must stay exact; and a missing cell is not a zero when it meets inf or NaN.
    limit = np.inf if out.is_float else 2.0**53
    for rows in band.cut(max(cells // right.width, 1)):
        steps = list(inner.cut(max(cells // max(right.width, _height(rows)), 1)))
        product = _product(left, right, rows, steps, limit, with_ones=False)
        if product is None:
            yield rows
            continue
        present = product != 0
        if not present.all():  # a zero is a cell only if some pair met there
            meetings = _product(left, right, rows, steps, np.inf, with_ones=True)
            present = np.not_equal(meetings, 0)  # type: ignore[arg-type]
        write_tile(out, product, present.view(np.uint8), rows.first_row, right.first_column)


def _product(
    left: Matrix, right: Matrix, rows: Band, steps: list[Band], limit: float, with_ones: bool
) -> Tile | None:
    """None unless every partial sum is sure to stay below `limit`."""
    total, bound = np.zeros((_height(rows), right.width)), 0.0
    for step in steps:
        first = _tile(left, rows, step.first_row, _height(step), with_ones)
        second = _tile(right, step, right.first_column, right.width, with_ones)
        bound += _magnitude(first) * _magnitude(second) * _height(step)
        if not bound < limit:
            return None
        total += first @ second
    return total


def _tile(matrix: Matrix, rows: Band, first_column: int, width: int, with_ones: bool) -> Tile:
    tile = np.zeros((_height(rows), width))
    for block in matrix.around(rows).blocks:
        fill_tile(block.open(), tile, rows.first_row, first_column, with_ones)
    return tile


def _magnitude(tile: Tile) -> float:
    return float(np.maximum(tile.max(), -tile.min()))


def _height(band: Band) -> int:
    return band.last_row - band.first_row + 1
