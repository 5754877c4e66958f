from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import final

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.shuffle.partition import Partitioner
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.reducers import CompiledReducer

@final
class AggregateTable(Sink):
    def __new__(
        cls,
        aggregator: Aggregator,
        memory: int,
        open_spill: Callable[[int], AbstractContextManager[Sink]],
        width: int,
        finish: bool,
    ) -> AggregateTable: ...
    def order_by_part(self, partitioner: Partitioner, reducers: int) -> None: ...
    @property
    def records_in(self) -> int: ...
    @property
    def records_out(self) -> int: ...

@final
class AggregateReducer(CompiledReducer):
    def __init__(self, aggregator: Aggregator) -> None: ...
