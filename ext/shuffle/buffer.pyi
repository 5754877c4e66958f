from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import final

from fastmr._ext.shuffle.records import Sink

@final
class SortBuffer(Sink):
    def __new__(
        cls, memory: int, open_spill: Callable[[int], AbstractContextManager[Sink]]
    ) -> SortBuffer: ...
