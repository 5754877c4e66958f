from collections.abc import Callable
from typing import Any, final

from fastmr._ext.base.recipe import Recipe
from fastmr._ext.shuffle.records import Sink

def hash_partition(key: object, reducers: int) -> int: ...

class Partitioner(Recipe): ...

@final
class FunctionPartitioner(Partitioner):
    def __init__(self, function: Callable[[Any, Any, int], int]) -> None: ...

@final
class PartitionStage(Sink):
    def __new__(
        cls, partitioner: Partitioner, reducers: int, width: int, sink: Sink
    ) -> PartitionStage: ...

@final
class UnpartitionStage(Sink):
    def __new__(cls, width: int, sink: Sink) -> UnpartitionStage: ...
