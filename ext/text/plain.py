"""The plain value that stands for any other in text and JSON output."""

import array
import dataclasses
import enum
import sys
from collections import UserString
from collections.abc import Mapping, Sequence, Set
from typing import Any


def as_plain(value: Any, as_json: bool) -> object:
    for base in (str, bytes, int, float):
        if isinstance(value, base):
            return base.__getnewargs__(value)[0]  # type: ignore[arg-type]
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, enum.Enum | UserString):
        return str(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.generic):
        return (value.astype(str) if value.dtype.kind in "mM" else value).tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):  # sorted, since the order of a set depends on its history
        try:
            return sorted(value)
        except TypeError:
            return sorted(value, key=repr)
    if isinstance(value, Sequence | array.array):
        return list(value)
    return _from_object(value, as_json)


def _from_object(value: Any, as_json: bool) -> object:
    kind: Any = type(value)
    has_text = kind.__str__ is not object.__str__
    if dataclasses.is_dataclass(kind) and (as_json or not has_text):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    # The text of a table is shortened, and the default text of an object is its address.
    is_table = hasattr(value, "shape") or hasattr(value, "__next__")
    if is_table or not (has_text or kind.__repr__ is not object.__repr__):
        raise TypeError(
            f"a value of type {kind.__name__} has no text form: write a str, list or dict instead"
        )
    return str(value)
