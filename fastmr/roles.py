"""The classes that users subclass or name to give a job its parts."""

from collections.abc import Iterable
from typing import Any

from fastmr._ext.task.context import Context

Pairs = Iterable[tuple[Any, Any]] | tuple[Any, Any] | None


class Lifecycle:
    """Like `map` and `reduce`, these may yield or return pairs, or call `context.write`."""

    def setup(self, context: Context) -> Pairs:
        """Called once, before any record."""
        return None

    def cleanup(self, context: Context) -> Pairs:
        """Called once after the last record, or after a failure."""
        return None


class Mapper(Lifecycle):
    """A mapper with state. Each split gets its own instance."""

    def map(self, key: Any, value: Any, context: Context) -> Pairs:
        context.write(key, value)
        return None


class Reducer(Lifecycle):
    """A reducer with state. One instance sees a whole part, in key order."""

    def reduce(self, key: Any, values: Iterable[Any], context: Context) -> Pairs:
        return ((key, value) for value in values)


class TotalOrderPartitioner:
    """Gives each part a stretch of the keys, so that the parts in a row are sorted.

    The cut points are sampled from the map output, to make parts of about equal size.
    """
