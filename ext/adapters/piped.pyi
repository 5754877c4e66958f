from collections.abc import Callable
from typing import final

from fastmr._ext.adapters.key_fields import KeyFields
from fastmr._ext.task.context import Context
from fastmr._ext.task.reducers import CompiledReducer
from fastmr._ext.text.blocks import TextBlocks

def pipe_lines(blocks: TextBlocks, stream: object) -> int: ...

@final
class LineCutter:
    def __new__(
        cls, context: Context, separator: bytes, key_fields: int, order: KeyFields | None
    ) -> LineCutter: ...
    def write(self, text: bytes) -> None: ...
    def put(self, key: bytes, value: bytes) -> None: ...
    def close(self) -> None: ...

@final
class PipeReducer(CompiledReducer):
    def __init__(self, start: Callable[[Context], object], separator: bytes) -> None: ...
