from collections.abc import Sequence
from typing import final

from fastmr._ext.base.recipe import Recipe
from fastmr._ext.shuffle.partition import Partitioner

@final
class KeyFields(Recipe):
    def __init__(
        self, separator: bytes, ranges: Sequence[tuple[int, int, int, int, bool, bool]]
    ) -> None: ...

class TextPartitioner(Partitioner): ...

@final
class KeyFieldPartitioner(TextPartitioner):
    def __init__(self, fields: KeyFields) -> None: ...
