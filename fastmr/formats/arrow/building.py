"""Makes Arrow arrays of gathered columns. A `kind` is an Arrow type, or None to infer one."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastmr._ext.table.cells import Cells
from fastmr._ext.table.gatherer import RowGatherer
from fastmr.errors import JobError
from fastmr.formats.arrow.library import load_pyarrow
from fastmr.formats.arrow.schemas import conform, widest

_CHUNK_BYTES = 4 << 20


def to_table(records: Iterable[tuple[Any, Any]]) -> Any:
    """A dict under the key None is a row; any other record has the columns `key` and `value`."""
    pairs, rows, batches = iter(records), RowGatherer(_CHUNK_BYTES), []
    try:
        while (gathered := rows.gather(pairs, False))[1]:
            batches.append(to_batch(*gathered))
        schema = widest([batch.schema for batch in batches]) or pair_schema()
        conformed = [conform(batch, schema) for batch in batches]
        return load_pyarrow().Table.from_batches(conformed, schema)
    except ValueError as error:
        raise JobError(f"this result is no table: {error}") from None


def pair_schema() -> Any:
    """For a table that has no columns of its own."""
    pa = load_pyarrow()
    return pa.schema({"key": pa.null(), "value": pa.null()})


def to_batch(columns: Mapping[str, Cells | list[Any]], rows: int, schema: Any = None) -> Any:
    """A RecordBatch with the schema, or else with what the columns need. ValueError if neither."""
    pa = load_pyarrow()
    kind = None if schema is None else pa.struct(schema)
    return pa.RecordBatch.from_struct_array(_to_struct(columns, rows, None, kind))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (load_pyarrow().ArrowException, ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"column {name!r}: {error}") from None


def _to_struct(columns: Mapping[str, Cells | list[Any]], rows: int, valid: Any, kind: Any) -> Any:
    pa, arrays = load_pyarrow(), {}
    kinds = dict.fromkeys(columns) if kind is None else {field.name: field.type for field in kind}
    if extra := columns.keys() - kinds.keys():
        raise ValueError(f"the schema has no column {min(extra)!r}")
    for name, own in kinds.items():
        with _naming(name):
            arrays[name] = _to_array(columns[name], own) if name in columns else pa.nulls(rows, own)
    if kind is None:
        kind = pa.struct({name: array.type for name, array in arrays.items()})
    return pa.Array.from_buffers(kind, rows, [valid], children=list(arrays.values()))


def _to_array(cells: Cells | list[Any], kind: Any) -> Any:
    pa = load_pyarrow()
    if isinstance(cells, list) or object in (kinds := cells.kinds):
        return _from_objects(list(cells), kind)
    if not kinds:
        return pa.nulls(len(cells), kind)
    if kind is not None and kinds <= {list, tuple, dict} and pa.types.is_map(kind):
        pairs = Cells([[*cell.items()] if type(cell) is dict else cell for cell in cells])
        return _to_lists(pairs, kind, kind.field(0).type)
    if kind is not None and kinds <= {list, tuple} and hasattr(kind, "value_field"):
        return _to_lists(cells, pa.list_(kind.value_field), kind.value_type).cast(kind)
    if len(kinds) > 1 and kinds != {int, float}:
        raise TypeError(f"it mixes {' and '.join(sorted(each.__name__ for each in kinds))}")
    if kinds <= {dict, tuple} and (kind is None or pa.types.is_struct(kind)):
        members = cells.members() if dict in kinds else _named_places(cells.places(), kind)
        return _to_struct(members, len(cells), _validity(cells), kind)
    if kinds == {list} and kind is None:
        return _to_lists(cells, None, None)
    if kinds <= {bool, int, float, str, bytes}:
        array = _to_flat(cells)
        if kind is None or kind == array.type:
            return array
        if kinds <= {int, float} and pa.types.is_integer(kind):
            return array.cast(kind)
    return _from_objects(list(cells), kind)


def _named_places(places: list[Cells], kind: Any) -> dict[str, Cells]:
    """A tuple is a struct, as its items differ in type."""
    given = [] if kind is None else [field.name for field in kind]
    return {
        given[at] if at < len(given) else f"_{at + 1}": cells for at, cells in enumerate(places)
    }


def _validity(cells: Cells) -> Any:
    bits = cells.validity()
    return None if bits is None else load_pyarrow().py_buffer(bits)


def _to_lists(cells: Cells, kind: Any, item_kind: Any) -> Any:
    pa, (offsets, items) = load_pyarrow(), cells.items()
    child = _to_array(items, item_kind)
    buffers = [_validity(cells), pa.py_buffer(offsets)]
    kind = pa.list_(child.type) if kind is None else kind
    return pa.Array.from_buffers(kind, len(cells), buffers, children=[child])


def _to_flat(cells: Cells) -> Any:
    pa, kinds = load_pyarrow(), cells.kinds
    if float in kinds:
        kind, buffers = pa.float64(), [cells.floats()]
    elif int in kinds:
        kind, buffers = pa.int64(), [cells.ints()]
    elif bool in kinds:
        kind, buffers = pa.bool_(), [cells.bools()]
    else:
        kind, buffers = pa.string() if str in kinds else pa.binary(), [*cells.strings()]
    return pa.Array.from_buffers(kind, len(cells), [_validity(cells), *map(pa.py_buffer, buffers)])


def _from_objects(items: list[Any], kind: Any) -> Any:
    """Dates, decimals, NumPy arrays and the like."""
    pa, leaf = load_pyarrow(), kind
    while hasattr(leaf, "value_field"):
        leaf = leaf.value_type
    if leaf is not None and pa.types.is_integer(leaf) and {*map(type, items)} - {int, type(None)}:
        pa.array(items).cast(kind)  # refuses a fraction, which `array` would cut off
    return pa.array(items, kind)
