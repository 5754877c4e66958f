"""Multiplies a band of rows by the right operand, in the way that suits them."""

from functools import cached_property
from itertools import pairwise

from fastmr._ext.base.system import load_simd
from fastmr._ext.matmul.accumulator import Accumulator
from fastmr._ext.matmul.blocks import Block, BlockWriter
from fastmr._ext.matmul.cells import CellSink
from fastmr._ext.matmul.resident import ResidentJoin, RowIndex
from fastmr._ext.matmul.streamed import StreamedJoin
from fastmr._ext.matmul.wanted import WantedRows
from fastmr.engine.tasks import Attempt
from fastmr.jobs.matmul.matrix import CELL_BYTES, Band, Matrix, StoredBlock
from fastmr.jobs.matmul.shuffle import LocalShuffle

_PLACE_BYTES = 10  # of a column in a DenseAccumulator
# A pass over the right operand must serve many rows, and so in place only rows this full.
_STREAMED_FILL = 1 / 64
_MAX_PICKED_SIZE = 8  # times a task's memory; a pass for each band then costs less than a sort
_TILED_FILL = 1 / 5
_TILED_PRODUCTS = 1 << 20
_TILED_WIDTH = 8  # a narrower tile would be mostly padding
_BLAS_PRODUCTS = 1 << 31  # fewer are done before NumPy is imported

dense = load_simd("fastmr._ext.matmul.dense_simd")
sorting = load_simd("fastmr._ext.matmul.sorting_simd")


class Join:
    """The plan that all bands share. Each worker indexes the right operand once.

    Of a task's memory, a third may go to that index and its blocks, an eighth to each of the
    sums and the products being sorted, and the rest to the left block and the output. Mapped
    blocks take memory only once among the `sharers` on one machine.
    """

    def __init__(self, left: Matrix, right: Matrix, memory: int, sharers: int) -> None:
        self.right, self._memory = right, memory
        self.usual_size = -(-right.cells // max(right.rows, 1))  # of a right row
        self._has_places = right.width * _PLACE_BYTES <= memory // 8
        products = left.cells * self.usual_size
        self.is_tiled = (
            min(left.fill, right.fill) >= _TILED_FILL
            and products >= _TILED_PRODUCTS
            and right.width >= _TILED_WIDTH
            and self._has_places
        )
        self.uses_blas = self.is_tiled and products >= _BLAS_PRODUCTS
        self.is_resident = _fits(right, memory // 3, sharers)
        self._streams_in_place = (
            self._has_places and products >= left.rows * right.width * _STREAMED_FILL
        )
        self.picks_rows = (
            not (self.is_resident or self._streams_in_place)
            and right.size <= _MAX_PICKED_SIZE * memory
        )

    @cached_property
    def index(self) -> RowIndex:
        return _index_of(self.right)

    def forget_index(self) -> None:
        vars(self).pop("index", None)

    def multiply(self, left: Matrix, band: Band, out: CellSink, attempt: Attempt) -> None:
        if not (left.cells and self.right.cells):
            return
        if not self.is_tiled:
            return self._multiply_sparse(left, band, out, attempt)
        from fastmr.jobs.matmul.tiles import TiledJoin

        tiled = TiledJoin(left, self.right, self._memory, self.uses_blas)
        for refused in tiled.multiply(band, out):
            self._multiply_sparse(left.around(refused), refused, out, attempt)

    def _multiply_sparse(self, left: Matrix, band: Band, out: CellSink, attempt: Attempt) -> None:
        index = self.index if self.is_resident else self._pick_rows(left, band)
        join = self._resident(index, out, attempt) if index else self._streamed(out, attempt)
        for block in left.blocks:
            join.add(block.open(), *band)
        join.finish()

    def _pick_rows(self, left: Matrix, band: Band) -> RowIndex | None:
        """A copy of just the right rows that the band meets, if there are some and they fit."""
        if not self.picks_rows:
            return None
        wanted, room = WantedRows(min(self.right.last_row, self._memory // 4)), self._memory // 3
        for block in left.blocks:
            wanted.add_columns(block.open(), *band)
        blocks: list[StoredBlock] = []
        is_float, rows = self.right.blocks[0].is_float, 0

        def add(place: Block, *box: int) -> None:
            blocks.append(StoredBlock(place, is_float, *box))

        writer = BlockWriter(is_float, 2 * room, lambda: None, add)
        for block in self.right.blocks:
            rows += wanted.pick(block.open(), writer)
            if CELL_BYTES * (writer.written + rows) > room:
                return None
        writer.close()
        picked = Matrix(blocks)
        return _index_of(picked) if blocks and _fits(picked, room, 1) else None

    def _resident(self, index: RowIndex, out: CellSink, attempt: Attempt) -> ResidentJoin:
        first, width, room = self.right.first_column, self.right.width, self._memory // 16
        ranker = sorting.Ranker(first, width, out.is_float) if width // 5 <= room else None
        light = sorting.SortingAccumulator(out, room, LocalShuffle(attempt, room), ranker)
        heavy = self._in_place(out, 0) if self._has_places else light
        return ResidentJoin(index, light, heavy)

    def _streamed(self, out: CellSink, attempt: Attempt) -> StreamedJoin:
        """With no index to hold, there is more room for the sums."""
        room = self._memory // 4
        if self._streams_in_place:
            sums = self._in_place(out, room)
        else:
            sums = sorting.SortingAccumulator(out, 0, LocalShuffle(attempt, room))
        return StreamedJoin(self.right.blocks, sums, LocalShuffle(attempt, room // 2))

    def _in_place(self, out: CellSink, memory: int) -> Accumulator:
        right = self.right
        sums: Accumulator = dense.DenseAccumulator(out, right.first_column, right.width, memory)
        return sums


def _fits(matrix: Matrix, room: int, sharers: int) -> bool:
    """Whether it can be indexed, and fits with its index."""
    return matrix.size // sharers + RowIndex.size_for(matrix.rows, matrix.height) <= room and all(
        block.last_row < following.first_row for block, following in pairwise(matrix.blocks)
    )


def _index_of(matrix: Matrix) -> RowIndex:
    return RowIndex([block.open() for block in matrix.blocks])
