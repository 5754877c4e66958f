from collections.abc import Callable
from typing import Any, final

from fastmr._ext.task.context import Context
from fastmr._ext.text.writer import BufferedWriter

class Codec:
    def __init__(
        self, read: Callable[[bytes], Any], write: Callable[[Any, Any], bytes], keyed: bool
    ) -> None: ...
    @property
    def keyed(self) -> bool: ...
    def put_all(self, context: Context, pairs: object) -> None: ...

@final
class JsonCodec(Codec): ...

@final
class TypedJsonCodec(Codec): ...

@final
class SumsWriter(BufferedWriter): ...
