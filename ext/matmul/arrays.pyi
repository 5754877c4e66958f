import numpy as np
from numpy.typing import NDArray

from fastmr._ext.matmul.cells import CellSink

def write_rows(
    out: CellSink,
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
    columns: NDArray[np.int64],
    value_bits: NDArray[np.int64],
) -> None: ...
