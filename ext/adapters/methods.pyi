from collections.abc import Callable
from typing import final

from fastmr._ext.adapters.codecs import Codec
from fastmr._ext.task.context import Context
from fastmr._ext.task.reducers import CompiledReducer

@final
class MethodMapper:
    def __new__(
        cls, method: Callable[..., object], reader: Codec, writer: Codec
    ) -> MethodMapper: ...
    def map_text(self, offset: int, line: str, context: Context) -> None: ...
    def map_line(self, offset: int, line: str, context: Context) -> None: ...
    def map_record(self, text: bytes, stored: object, context: Context) -> None: ...

class MethodReducer(CompiledReducer):
    def __init__(self, start: Callable[[Context], object], sees_whole_part: bool) -> None: ...

@final
class RegroupingReducer(MethodReducer): ...
