from collections.abc import Callable
from typing import IO, Self, final

from fastmr.formats.base import Split

@final
class TextBlocks:
    def __new__(
        cls,
        split: Split,
        delimiter: bytes | None = None,
        open: Callable[[], IO[bytes]] | None = None,
        keep_bom: bool = False,
    ) -> TextBlocks: ...
    @property
    def split(self) -> Split: ...
    @property
    def delimiter(self) -> bytes | None: ...
    def line_at(self, offset: int) -> int: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, bytes]: ...
