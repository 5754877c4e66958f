from collections.abc import Callable
from typing import Any, final

from fastmr._ext.serial.datastream import DataInput, DataOutput, Writable

class Coder:
    def __init__(self, cls: type[Writable]) -> None: ...
    @property
    def cls(self) -> type[Writable]: ...
    def load(self, source: DataInput) -> Any: ...
    def dump(self, value: object, out: DataOutput) -> None: ...

@final
class DefaultCoders:
    def __init__(self, choose: Callable[[Any], Coder]) -> None: ...

@final
class NullCoder(Coder): ...

@final
class BooleanCoder(Coder): ...

@final
class IntegerCoder(Coder):
    def __init__(self, cls: type[Writable], size: int, varies: bool = False) -> None: ...

@final
class FloatCoder(Coder):
    def __init__(self, cls: type[Writable], size: int) -> None: ...

@final
class TextCoder(Coder): ...

@final
class BytesCoder(Coder): ...

@final
class ArrayCoder(Coder):
    def __init__(self, cls: type[Writable], element: Coder) -> None: ...

@final
class MapCoder(Coder):
    def __init__(
        self, cls: type[Writable], find: Callable[[str], Coder], defaults: DefaultCoders
    ) -> None: ...

@final
class ObjectCoder(Coder): ...
