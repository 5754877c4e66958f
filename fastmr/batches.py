"""Mappers that get many records at once, as columns."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import CompiledMapper, emit_result
from fastmr.engine.user_code import UserCode
from fastmr.errors import FastmrError, JobError, UsageError, brief, user_traceback
from fastmr.formats.arrow import ColumnarInputFormat, require_pyarrow, to_batch
from fastmr.formats.base import InputFormat, Split
from fastmr.formats.rows import Row, as_row
from fastmr.roles import Mapper, Pairs

_FIRST_ROWS, _MOST_ROWS = 256, 8192  # of records that come one by one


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
                except (FastmrError, MemoryError):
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
    rows, count = _rows(split, input_format), _FIRST_ROWS
    while some := list(islice(rows, count)):
        try:
            batch = to_batch(some)
        except ValueError as error:
            raise JobError(f"{split}: {error}; a mapper of single records can take it") from None
        yield batch
        if 16 * batch.nbytes < memory:  # as objects, rows take several times as much
            count = min(2 * count, _MOST_ROWS)


def _rows(split: Split, input_format: InputFormat) -> Iterator[Row]:
    gives_rows = getattr(input_format, "gives_rows", False)
    for key, value in input_format.read(split):
        yield value if gives_rows and type(value) is dict else as_row(key, value)
