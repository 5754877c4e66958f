from collections.abc import Callable
from typing import final

from fastmr._ext.base.recipe import Recipe
from fastmr._ext.task.context import Context
from fastmr.formats.base import InputFormat, Split

class CompiledMapper(Recipe):
    def map_split(self, split: Split, input_format: InputFormat, context: Context) -> int: ...

class TextMapper(CompiledMapper): ...

@final
class FunctionMapper(CompiledMapper):
    def __init__(
        self, function: Callable[..., object] | None = None, takes_context: bool = False
    ) -> None: ...

def emit_result(context: Context, result: object) -> None: ...
