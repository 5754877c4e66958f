"""Brings a worker's copy of the user's modules in line with the driver's.

A worker imports those modules itself, and so misses what the driver has set in them since.
"""

import io
import pickle
import sys
from functools import reduce
from types import SimpleNamespace
from typing import Any, NamedTuple

Place = tuple[str, str]  # a module, and a global or Class.attribute in it
_applied: dict[Place, int] = {}


class Datum(NamedTuple):
    pickled: bytes
    is_held: bool  # by a default argument or a closure, which would not see a new object


def apply_module_data(data: dict[Place, Datum]) -> None:
    """Each value is set once, and only if it differs, so what tasks build up there is kept."""
    for place, (pickled, is_held) in data.items():
        if _applied.get(place) != hash(pickled):
            module, (*path, name) = place[0], place[1].split(".")
            __import__(module)
            owner = reduce(getattr, path, sys.modules[module])
            _assign(owner, name, pickle.loads(pickled), is_held)
            _applied[place] = hash(pickled)


def _assign(owner: object, name: str, value: Any, in_place: bool) -> None:
    """Only in place where it must be: the module may have other names for its own object."""
    missing = object()
    current = vars(owner).get(name, missing)
    is_same_kind = current is not missing and type(current) is type(value)
    if is_same_kind and _alike(current, value):
        return
    if not (is_same_kind and in_place and _refill(current, value)):
        setattr(owner, name, value)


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
