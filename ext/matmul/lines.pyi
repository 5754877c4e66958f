from typing import IO, final

from fastmr._ext.matmul.cells import CellSink

@final
class LineWriter(CellSink):
    def __new__(cls, stream: IO[bytes], is_float: bool, separators: bytes) -> LineWriter: ...
