"""Multiplies well-filled matrices as full arrays, a tile at a time."""

from collections.abc import Callable, Iterator
from math import inf

from fastmr._ext.base.system import load_simd
from fastmr._ext.matmul.cells import CellSink
from fastmr._ext.matmul.tiles import Tile
from fastmr.jobs.matmul.matrix import EXACT_INTEGERS, Band, Matrix

_MAX_TILE_BYTES = 64 << 20

kernel = load_simd("fastmr._ext.matmul.product_simd")


def _add_with_blas(total: Tile, left: Tile, right: Tile) -> None:
    import numpy as np

    sums, first, second = (
        np.frombuffer(memoryview(tile)).reshape(-1, tile.stride)[:, : tile.width]
        for tile in (total, left, right)
    )
    sums += first @ second


class TiledJoin:
    def __init__(self, left: Matrix, right: Matrix, memory: int, uses_blas: bool) -> None:
        self._left, self._right = left, right
        self._tile_cells = min(memory // 10, _MAX_TILE_BYTES) // 8
        self._add_product: Callable[[Tile, Tile, Tile], None] = (
            _add_with_blas if uses_blas else kernel.add_product
        )

    def multiply(self, band: Band, out: CellSink) -> Iterator[Band]:
        """Write the band's rows of the product. Where tiles would be wrong, yield them instead."""
        left, right = self._left, self._right
        band = Band(max(band.first_row, left.first_row), min(band.last_row, left.last_row))
        # Integers must stay exact; and a missing cell is not a zero when it meets inf or NaN.
        limit = inf if out.is_float else EXACT_INTEGERS
        for rows in band.cut(max(self._tile_cells // right.width, 1)):
            product, bound = self._product(rows, with_ones=False, limit=limit)
            if not bound < limit:
                yield rows
                continue
            # A zero is a cell only if some pair met there.
            present = self._product(rows, with_ones=True)[0] if product.has_zero() else product
            product.write(out, present, rows.first_row, right.first_column)

    def _product(self, rows: Band, with_ones: bool, limit: float = inf) -> tuple[Tile, float]:
        """Also a bound on all partial sums. It is left unfinished if that reaches `limit`."""
        left, right = self._left, self._right
        inner = Band(max(left.first_column, right.first_row), min(left.last_column, right.last_row))
        total, bound = Tile(rows.height, right.width), 0.0
        for step in inner.cut(max(self._tile_cells // max(right.width, rows.height), 1)):
            first = _tile(left, rows, step.first_row, step.height, with_ones)
            second = _tile(right, step, right.first_column, right.width, with_ones)
            bound += first.magnitude * second.magnitude * step.height
            if not bound < limit:
                break
            self._add_product(total, first, second)
        return total, bound


def _tile(matrix: Matrix, rows: Band, first_column: int, width: int, with_ones: bool) -> Tile:
    tile = Tile(rows.height, width)
    for block in matrix.around(rows).blocks:
        tile.fill(block.open(), rows.first_row, first_column, with_ones)
    return tile
