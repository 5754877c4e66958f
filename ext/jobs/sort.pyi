from collections.abc import Iterator, Mapping, Sequence
from typing import final

from fastmr._ext.task.mappers import CompiledMapper
from fastmr._ext.task.reducers import IdentityReducer
from fastmr.formats.base import Split

@final
class LineMapper(CompiledMapper):
    def __init__(self, keys: Sequence[Mapping[str, int]], separator: bytes | None) -> None: ...

@final
class LineBlocks:
    def __new__(cls, split: Split) -> LineBlocks: ...
    def __iter__(self) -> Iterator[tuple[None, bytes]]: ...

class LineReducer(IdentityReducer):
    def __init__(self, keyed: bool) -> None: ...

@final
class FirstLineReducer(LineReducer): ...
