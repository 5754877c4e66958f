import numpy as np
from numpy.typing import NDArray

from fastmr._ext.matmul.blocks import Block
from fastmr._ext.matmul.cells import CellSink

def write_rows(
    out: CellSink,
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
    columns: NDArray[np.int64],
    value_bits: NDArray[np.int64],
) -> None: ...
def fill_tile(
    block: Block, tile: NDArray[np.float64], first_row: int, first_column: int, with_ones: bool
) -> None: ...
def write_tile(
    out: CellSink,
    tile: NDArray[np.float64],
    present: NDArray[np.uint8],
    first_row: int,
    first_column: int,
) -> None: ...
