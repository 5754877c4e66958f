from collections.abc import Iterator
from typing import Any, final

@final
class Values:
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
