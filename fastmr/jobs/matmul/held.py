"""A product that is held as arrays: the float64 pieces that its tasks made."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastmr.jobs.matmul import export
from fastmr.jobs.matmul.compressed import Compressed

_NO_CELL = np.float64(-0.0).view(np.int64)


class FullProduct(NamedTuple):
    """Pieces that join along `axis`. With `has_marks`, a row of -0.0 has no cells."""

    pieces: list[NDArray[np.float64]]
    is_float: bool
    axis: int = 0
    transposed: bool = False
    has_marks: bool = False

    @property
    def cells(self) -> int:
        if not self.has_marks:
            return sum(piece.size for piece in self.pieces)
        return sum(int(np.count_nonzero(_filled(piece))) * piece.shape[1] for piece in self.pieces)

    def to_numpy(self, threads: int) -> NDArray[Any]:
        shape = list(self.pieces[0].shape)
        shape[self.axis] = sum(piece.shape[self.axis] for piece in self.pieces)
        array, start = np.empty(shape, export.value_type(self.is_float)), 0
        for piece in self.pieces:
            span = slice(start, start := start + piece.shape[self.axis])
            target = array[:, span] if self.axis else array[span]
            np.add(piece, 0.0, target, casting="unsafe")  # which turns -0.0 into 0.0
        return array.T if self.transposed else array

    def to_scipy(self, threads: int) -> Any:
        array = self.to_numpy(threads)
        present = np.ones(array.shape, bool)
        if self.has_marks:
            filled = np.concatenate(
                list(map(_filled, self.pieces[:1] if self.axis else self.pieces))
            )
            present &= filled if self.transposed else filled[:, None]
        starts = np.append(0, present.sum(axis=1).cumsum())
        rows = Compressed(starts, present.nonzero()[1], array[present])
        return export.to_scipy([(0, rows)], array.shape, self.is_float, threads)

    def as_array(self, threads: int) -> Any:
        """In a form that has the same cells."""
        is_whole = self.cells == sum(piece.size for piece in self.pieces)
        return self.to_numpy(threads) if is_whole else self.to_scipy(threads)


def _filled(piece: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.not_equal(piece[:, 0].view(np.int64), _NO_CELL)


class SparseProduct:
    """Consecutive bands of rows, each of which is unsorted."""

    def __init__(self, pieces: list[Compressed], width: int, is_float: bool) -> None:
        self._bands, height = [], 0
        for piece in pieces:
            self._bands.append((height, piece))
            height += len(piece.starts) - 1
        self._shape, self.is_float = (height, width), is_float
        self.cells = sum(piece.cells for piece in pieces)

    def to_numpy(self, threads: int) -> NDArray[Any]:
        return export.to_numpy(self._bands, self._shape, self.is_float)

    def to_scipy(self, threads: int) -> Any:
        return export.to_scipy(self._bands, self._shape, self.is_float, threads)

    as_array = to_scipy


Held = FullProduct | SparseProduct
