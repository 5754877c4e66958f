import os
from typing import final

@final
class Mapping:
    def __new__(
        cls, path: str | os.PathLike[str], offset: int, size: int, writable: bool = False
    ) -> Mapping: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
