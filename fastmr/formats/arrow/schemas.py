"""Finds the schema that several inferred ones all fit, and gives batches that schema."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from fastmr.formats.arrow.library import load_pyarrow


def widest(schemas: Iterable[Any]) -> Any:
    """With all their columns, in order of first sight. ValueError if a column's types clash."""
    pa, distinct = load_pyarrow(), list(dict.fromkeys(schemas))
    if len(distinct) < 2:
        return distinct[0] if distinct else pa.schema([])
    seen: dict[str, Any] = {}
    for schema in distinct:
        for name, kind in _leaves(schema, ""):
            if seen.setdefault(name, kind) != kind and not _may_mix(seen[name], kind):
                raise ValueError(f"column {name!r}: it mixes {seen[name]} and {kind}")
    try:
        return pa.unify_schemas(distinct, promote_options="permissive")
    except pa.ArrowException as error:
        raise ValueError(error) from None


def _leaves(fields: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    types = load_pyarrow().types
    for field in fields:
        kind = field.type
        if types.is_nested(kind):
            yield from _leaves(map(kind.field, range(kind.num_fields)), f"{prefix}{field.name}.")
        elif not types.is_null(kind):
            yield prefix + field.name, kind


def _families() -> list[tuple[Callable[[Any], bool], ...]]:
    """The types that one column may mix. pyarrow would also make bytes of strings."""
    types = load_pyarrow().types
    return [
        (types.is_integer, types.is_floating),
        (types.is_integer, types.is_decimal),
        (types.is_string, types.is_large_string),
        (types.is_binary, types.is_large_binary),
        *((check,) for check in (types.is_boolean, types.is_date, types.is_time)),
        *((check,) for check in (types.is_timestamp, types.is_duration, types.is_null)),
    ]


def _may_mix(*kinds: Any) -> bool:
    return any(all(any(check(kind) for check in own) for kind in kinds) for own in _families())


@cache
def is_plain(kind: Any) -> bool:
    """Whether it is flat, and can share a column with the type that its Python values get."""
    return _may_mix(kind)


def conform(batch: Any, schema: Any) -> Any:
    """The batch with a wider schema. ValueError if that would change a value."""
    if batch.schema == schema:
        return batch
    pa, names, arrays = load_pyarrow(), set(batch.schema.names), []
    for field in schema:
        array = batch[field.name] if field.name in names else pa.nulls(len(batch), field.type)
        try:
            arrays.append(array.cast(field.type))
        except pa.ArrowException as error:
            raise ValueError(f"column {field.name!r}: {error}") from None
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
