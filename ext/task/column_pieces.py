"""Turns what `write_many` is given into compiled columns, a bounded piece at a time."""

import sys
from collections.abc import Iterator
from typing import Any

from fastmr._ext.task.columns import (
    Column,
    Constant,
    Dicts,
    Floats,
    Integers,
    Objects,
    Picked,
    Strings,
    Tuples,
)
from fastmr.errors import brief

_PIECE_ROWS = 1 << 16


def aligned_pieces(keys: Any, values: Any) -> Iterator[tuple[Column, Column, int]]:
    """(keys, values, rows). A tuple or dict with columns in it gives a tuple or dict per row."""
    lengths: list[int] = []
    keys = _prepare(keys, lengths)
    if not lengths and keys is not None:
        raise TypeError(f"write_many takes an array or list of keys, not {brief(keys)}")
    values = _prepare(values, lengths)
    if len(set(lengths)) != 1:
        raise ValueError(f"write_many needs columns of one length, not {lengths}")
    for start in range(0, lengths[0], _PIECE_ROWS):
        rows = slice(start, min(start + _PIECE_ROWS, lengths[0]))
        yield _piece(keys, rows), _piece(values, rows), rows.stop - start


def is_arrow(given: Any) -> bool:
    return hasattr(given, "__arrow_c_array__") or hasattr(given, "__arrow_c_stream__")


def as_arrow(given: Any) -> Any:
    from fastmr._ext.task.column_arrow import as_array

    return as_array(given)


def _is_from(module: str, kind: str, item: Any) -> bool:
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], kind))


def _prepare(given: Any, lengths: list[int]) -> Any:
    """Each column in it as a list, or a NumPy or Arrow array. Their lengths are noted."""
    if type(given) is tuple:
        return tuple(_prepare(part, lengths) for part in given)
    if type(given) is dict:
        return {name: _prepare(part, lengths) for name, part in given.items()}
    if _is_from("pyarrow", "Scalar", given):
        return _Value(given.as_py())
    if _is_from("numpy", "ndarray", given) and not given.ndim:
        return _Value(given.item())
    if is_arrow(given):
        given = as_arrow(given)
    elif isinstance(given, range | Iterator | type({}.keys()) | type({}.values())):
        given = list(given)
    elif not isinstance(given, list) and not _is_from("numpy", "ndarray", given):
        if not (hasattr(given, "__array__") and hasattr(given, "__len__")) or (
            isinstance(given, str | bytes)
        ):
            return given if given is None else _Value(given)
        given = given.__array__()
    lengths.append(len(given))
    return given


class _Value:
    """One value for all rows."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return brief(self.value)


def _piece(source: Any, rows: slice) -> Column:
    if source is None or isinstance(source, _Value):
        return Constant(source and source.value)
    if isinstance(source, tuple):
        return Tuples([_piece(part, rows) for part in source])
    if isinstance(source, dict):
        return Dicts({name: _piece(part, rows) for name, part in source.items()})
    if isinstance(source, list):
        return Objects(source[rows])
    if _is_from("numpy", "ndarray", source):
        return _from_numpy(source[rows])
    return _from_arrow(source[rows])


def _from_numpy(array: Any) -> Column:
    import numpy as np

    kind = array.dtype.kind
    if _is_from("numpy.ma", "MaskedArray", array):
        return Objects(array.tolist())
    if array.ndim > 1 or kind not in "biufUS" or array.dtype.char == "g":
        return Objects(list(array))
    if kind == "f":
        return Floats(np.require(array, np.float64, ["C", "A"]))
    if kind == "i" or (kind == "u" and array.max(initial=0) < 1 << 63):
        return Integers(np.require(array, np.int64, ["C", "A"]))
    if kind == "U" and (strings := _from_ascii(array)):
        return strings
    return Objects(array.tolist())  # the two bools are shared, so those cost nothing


def _from_ascii(array: Any) -> Strings | None:
    """NumPy holds each string as code points, padded with zeros to the same width."""
    import numpy as np

    array = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
    codes, sizes = array.view(np.uint32).reshape(len(array), -1), np.char.str_len(array)
    if codes.max(initial=0) >= 128:
        return None
    text = codes.astype(np.uint8)[np.arange(codes.shape[1]) < sizes[:, None]]
    return Strings(np.concatenate([[0], np.cumsum(sizes)]), text)


def _from_arrow(array: Any) -> Column:
    import numpy as np
    from pyarrow import types

    if types.is_dictionary(array.type):
        source = _from_arrow(array.dictionary)
        rows = _numbers(array.indices).astype(np.int32, copy=bool(array.null_count))
    else:
        source = _ignoring_nulls(array)
        if isinstance(source, Objects) or not array.null_count:
            return source
        rows = np.arange(len(array), dtype=np.int32)
    if array.null_count:
        rows[_nulls(array)] = -1
    return Picked(rows, source, bool(array.null_count))


def _ignoring_nulls(array: Any) -> Column:
    import numpy as np
    from pyarrow import types

    kind = array.type
    if not len(array):
        return Objects([])
    if types.is_integer(kind) or types.is_floating(kind):
        column = _from_numpy(_numbers(array))
        return Objects(array.to_pylist()) if isinstance(column, Objects) else column
    if types.is_string(kind) or types.is_large_string(kind):
        _, edges, text = array.buffers()
        width = np.int32 if types.is_string(kind) else np.int64
        offsets = np.frombuffer(edges, width, array.offset + len(array) + 1)[array.offset :]
        text = text[int(offsets[0]) : int(offsets[-1])] if text else b""
        return Strings(np.subtract(offsets, offsets[0], dtype=np.int64), text)
    if types.is_struct(kind):
        parts = zip(kind, array.flatten(), strict=True)
        return Dicts({field.name: _from_arrow(part) for field, part in parts})
    return Objects(array.to_pylist())


def _numbers(array: Any) -> Any:
    """A view of an Arrow array of numbers, with any number where it has a null."""
    import numpy as np
    from pyarrow import types

    kind = array.type
    letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
    count = array.offset + len(array)
    return np.frombuffer(array.buffers()[1], f"{letter}{kind.byte_width}", count)[array.offset :]


def _nulls(array: Any) -> Any:
    """From the bitmap, as `to_numpy` would import pandas."""
    import numpy as np

    first, skipped = divmod(array.offset, 8)
    bitmap = np.frombuffer(array.buffers()[0], np.uint8)[first:]
    return np.unpackbits(bitmap, count=skipped + len(array), bitorder="little")[skipped:] == 0
