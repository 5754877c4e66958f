"""A job as the engine sees it: steps, the sources that they read, and their keys' layout."""

from typing import NamedTuple

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.shuffle.order import OrderStage, UnorderStage
from fastmr._ext.shuffle.partition import Partitioner, UnpartitionStage
from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.mappers import CompiledMapper
from fastmr._ext.task.reducers import CompiledReducer
from fastmr.conf import Conf
from fastmr.engine.user_code import UserCode
from fastmr.formats.base import InputFormat, OutputFormat, Split

AnyMapper = CompiledMapper | UserCode
AnyReducer = CompiledReducer | Aggregator | UserCode


class KeyLayout(NamedTuple):
    """What the shuffle's keys hold besides the user's key."""

    width: int  # bytes of part number in front
    descending: bool
    value_order: int  # 1 or -1 if the value follows, to be sorted too

    @property
    def is_reordered(self) -> bool:
        return self.descending or self.value_order != 0

    def ordering(self, sink: Sink) -> Sink:
        if not self.is_reordered:
            return sink
        return OrderStage(self.width, self.descending, self.value_order, sink)

    def unordering(self, sink: Sink) -> Sink:
        return UnorderStage(self.width, self.descending, sink) if self.is_reordered else sink

    def unparting(self, sink: Sink) -> Sink:
        return UnpartitionStage(self.width, sink) if self.width else sink

    def between_keys(self, cut: bytes) -> bytes:
        """Move a cut point down, if it falls among the sorted values of one key."""
        end = cut.find(0xFF if self.descending else 0, self.width) if self.value_order else -1
        return cut if end < 0 else cut[: end + 1]


class Step(NamedTuple):
    """One map and reduce."""

    mapper: AnyMapper
    combiner: AnyReducer | None
    reducer: AnyReducer
    partitioner: Partitioner | None  # None: total order
    reducers: int
    descending: bool
    value_order: int
    input_format: InputFormat
    output_format: OutputFormat
    conf: Conf

    @property
    def layout(self) -> KeyLayout:
        width = ((self.reducers - 1).bit_length() + 7) // 8 if self.partitioner else 0
        # No aggregator's result depends on the order of values.
        value_order = 0 if isinstance(self.reducer, Aggregator) else self.value_order
        return KeyLayout(width, self.descending, value_order)


class Source(NamedTuple):
    """Files that are read alike. A format or mapper of None is the step's own."""

    files: list[Split]
    format: InputFormat | None = None
    mapper: AnyMapper | None = None
