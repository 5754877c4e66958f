"""Brings any library's Arrow data into the plain form that fastmr works with."""

from typing import Any

import pyarrow as pa


def as_array(column: Any) -> Any:
    """One pyarrow Array, from any library's array; from a table, one of structs."""
    if isinstance(column, pa.RecordBatch):
        column = column.to_struct_array()
    elif not isinstance(column, pa.Array):
        is_whole = hasattr(column, "__arrow_c_array__")
        column = pa.array(column) if is_whole else pa.chunked_array(column).combine_chunks()
    plain = without_views(column.type)
    return column if plain == column.type else column.cast(plain)


def without_views(kind: Any) -> Any:
    """A slice of string views, which Polars gives, would carry all of the column's text."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        lists = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return lists(kind.value_field.with_type(without_views(kind.value_type)))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, without_views(kind.value_type), kind.ordered)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind
