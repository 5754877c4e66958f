"""Brings a worker's copy of the user's modules in line with the driver's.

A worker imports those modules itself, and so misses what the driver has set in them since.
"""

import io
import pickle
import sys
from functools import reduce
from types import SimpleNamespace
from typing import Any, NamedTuple

from fastmr.engine.lazy_imports import resolve
from fastmr.engine.outline import Outline, Unsent, kind_of, parts_of

Place = tuple[str, str]  # a module, and a global or Class.attribute in it
MISSING = object()
_applied: dict[Place, int] = {}
_replaced: dict[Place, tuple[object, str, object]] = {}  # the owner, the name, and what it had


class Datum(NamedTuple):
    pickled: bytes
    is_held: bool  # by a default argument or a closure, which would not see a new object
    is_module: bool  # which is no reason to import the one that refers to it


def apply_module_data(data: dict[Place, Datum]) -> None:
    """Each value is set once, and only if it differs, so what tasks build up there is kept."""
    for place in sorted(data, key=lambda place: data[place].is_module):
        pickled, is_held, is_module = data[place]
        if _applied.get(place) != hash(pickled) and (place[0] in sys.modules or not is_module):
            module, (*path, name) = place[0], place[1].split(".")
            __import__(module)
            owner = reduce(getattr, path, sys.modules[module])
            current = resolve(vars(owner), name) if name in vars(owner) else MISSING
            value = _settle(current, pickle.loads(pickled), is_held, ".".join(place))
            if value is not current:
                _replaced.setdefault(place, (owner, name, current))
                setattr(owner, name, value)
            _applied[place] = hash(pickled)


def undo_module_data() -> set[tuple[int, str]]:
    """Gives (id of the owner, name) for each. The driver may have undone them too by now."""
    undone = set()
    while _replaced:
        place, (owner, name, original) = _replaced.popitem()
        del _applied[place]
        undone.add((id(owner), name))
        if original is not MISSING:
            setattr(owner, name, original)
        elif name in vars(owner):
            delattr(owner, name)
    return undone


def _settle(current: Any, value: Any, in_place: bool, path: str) -> object:
    """Only in place where it must be: the module may have other names for its own object."""
    if value is current:
        return current
    if type(value) is Outline:
        return _fit(current, value, path)
    is_same_kind = current is not MISSING and type(current) is type(value)
    if is_same_kind and (_alike(current, value) or (in_place and _refill(current, value))):
        return current
    return value


def _fit(current: Any, outline: Outline, path: str) -> object:
    """The worker's own object, with those of the driver's parts that could be sent."""
    if kind_of(current) != outline.kind:
        return current if outline.is_assigned else Unsent(path, outline.kind)
    own = parts_of(current)
    if own is None or outline.parts is None:
        return current
    # If the driver has opened what the worker has yet to, its flags and counts do not hold here.
    is_behind = any(
        type(part) is Outline and part.kind != kind_of(own.get(key))
        for key, part in outline.parts.items()
        if key in outline.assigned_parts
    )
    parts = {
        key: own.get(key, MISSING)
        if is_behind and key in outline.assigned_parts
        else _settle(own.get(key, MISSING), part, False, f"{path}[{key!r}]")
        for key, part in outline.parts.items()
    }
    parts = {key: part for key, part in parts.items() if part is not MISSING}
    if isinstance(current, tuple):
        return tuple.__new__(type(current), parts.values())
    if isinstance(current, list):
        current[:] = parts.values()
    else:
        own.clear()
        own.update(parts)
    return current


def _refill(current: Any, value: Any) -> bool:
    """Give an object the content of another of its kind, if that can be done."""
    from fastmr._ext.serial.pickling import is_plain_class

    if type(current) is SimpleNamespace or is_plain_class(type(current)):
        current, value = vars(current), vars(value)
    if isinstance(current, list):
        current[:] = value
    elif isinstance(current, dict | set):
        current.clear()
        current.update(value)
    return isinstance(current, list | dict | set)


def _alike(current: object, value: object) -> bool:
    try:
        return _spelled_out(current) == _spelled_out(value)
    except Exception:  # it holds a lambda, or itself
        from fastmr.engine.fingerprint import fingerprint

        try:
            return fingerprint(current) == fingerprint(value)
        except Exception:  # the driver's could be pickled, so this is something else
            return False


def _spelled_out(value: object) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.fast = True  # no memo, whose use depends on which equal objects are identical
    pickler.dump(value)
    return stream.getvalue()
