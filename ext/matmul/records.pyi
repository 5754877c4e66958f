from typing import final

from fastmr._ext.matmul.cells import CellSink
from fastmr._ext.shuffle.records import Sink

def segment_bits_for(memory: int) -> int: ...
def row_key(key: bytes) -> bytes: ...

@final
class CellDecoder(Sink):
    def __new__(cls, out: CellSink, segment_bits: int) -> CellDecoder: ...
