from typing import final

from fastmr._ext.task.mappers import CompiledMapper

FLOATS: str
HUGE_INTEGERS: str
ENTRIES: str

@final
class CellMapper(CompiledMapper):
    def __init__(self, segment_bits: int) -> None: ...
