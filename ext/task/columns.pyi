from typing import Any, Self, final

from fastmr._ext.task.context import Context

def write_many(context: Context, keys: Any, values: Any) -> None: ...

class Column: ...

@final
class Objects(Column):
    def __new__(cls, items: list[Any]) -> Objects: ...

@final
class Constant(Column):
    def __new__(cls, value: Any) -> Constant: ...

class Viewing(Column):
    def __new__(cls, buffer: Any, *_: Any) -> Self: ...

@final
class Integers(Viewing): ...

@final
class Floats(Viewing): ...

@final
class Strings(Viewing):
    def __init__(self, offsets: Any, text: Any) -> None: ...

@final
class Picked(Viewing):
    def __init__(self, rows: Any, source: Column, has_nulls: bool) -> None: ...

@final
class Tuples(Column):
    def __new__(cls, parts: list[Column]) -> Tuples: ...

@final
class Dicts(Column):
    def __new__(cls, columns: dict[Any, Column]) -> Dicts: ...
