from collections.abc import Callable
from typing import ClassVar, final

from fastmr._ext.base.recipe import Recipe
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.context import Context

class CompiledReducer(Recipe):
    sees_whole_part: ClassVar[bool]
    may_divide_keys: ClassVar[bool]

class IdentityReducer(CompiledReducer): ...

@final
class Grouper(Sink):
    def __new__(cls, reducer: CompiledReducer, context: Context) -> Grouper: ...
    @property
    def groups(self) -> int: ...
    @property
    def records(self) -> int: ...
    @property
    def heaviest(self) -> list[tuple[int, bytes, bytes]]: ...

class FunctionReducer(CompiledReducer):
    def __init__(self, function: Callable[..., object], takes_context: bool) -> None: ...

@final
class FunctionCombiner(FunctionReducer): ...
