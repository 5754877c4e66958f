"""Mappers that get many records at once, as columns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fastmr._ext.table.gatherer import RowGatherer
from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import CompiledMapper, emit_result
from fastmr.engine.user_code import UserCode
from fastmr.errors import FastmrError, JobError, UsageError, brief, user_traceback
from fastmr.formats.arrow.building import to_batch
from fastmr.formats.arrow.library import require_pyarrow
from fastmr.formats.arrow.reading import ColumnarInputFormat
from fastmr.formats.base import InputFormat, Split
from fastmr.roles import Mapper, Pairs

_MAX_GATHERED_BYTES = 1 << 20  # a batch that is parsed stays in the cache


class BatchMapper(Mapper):
    """A mapper of many records at a time. Each split gets its own instance."""

    def map_batch(self, batch: Any, context: Context) -> Pairs:
        """`batch` is a pyarrow RecordBatch: rows, or else the columns `key` and `value`."""
        raise NotImplementedError(f"{type(self).__name__} must define map_batch(batch, context)")


class BatchRunner(CompiledMapper):
    """Feeds a split to a BatchMapper."""

    def __init__(self, mapper: Any) -> None:
        if not issubclass(mapper if isinstance(mapper, type) else type(mapper), Mapper):
            raise UsageError(f"{brief(mapper)} has map_batch, so it should be a fastmr.BatchMapper")
        require_pyarrow()
        self._code = UserCode(mapper, "mapper")

    def map_split(self, split: Split, input_format: InputFormat, context: Context) -> int:
        records = 0
        with self._code.running(context) as map_one:
            mapper: BatchMapper = map_one.__self__  # type: ignore[attr-defined]
            for batch in _batches(split, input_format, context.memory):
                try:
                    emit_result(context, mapper.map_batch(batch, context))
                except FastmrError, MemoryError:
                    raise
                except Exception as error:
                    rows = f"records {records + 1:,} to {records + len(batch):,}"
                    failure = f"{split}: the mapper failed on the batch of {rows}"
                    raise JobError(f"{failure}\n{user_traceback(error)}") from None
                records += len(batch)
        return records


def _batches(split: Split, input_format: InputFormat, memory: int) -> Iterator[Any]:
    if isinstance(input_format, ColumnarInputFormat):
        yield from (batch for _, batch in input_format.batches(split, memory))
        return
    pairs, memory = input_format.read(split), min(memory, _MAX_GATHERED_BYTES)
    gather: Callable[[], tuple[Any, int]]
    if hasattr(pairs, "read_columns"):
        gather = partial(pairs.read_columns, memory)
    else:
        gives_rows = getattr(input_format, "gives_rows", False)
        gather = partial(RowGatherer(memory).gather, iter(pairs), gives_rows)
    while (gathered := gather())[1]:
        try:
            batch = to_batch(*gathered)
        except ValueError as error:
            raise JobError(f"{split}: {error}; a mapper of single records can take it") from None
        yield batch
