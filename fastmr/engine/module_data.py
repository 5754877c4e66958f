"""Brings a worker's copy of the user's modules in line with the driver's.

A worker imports those modules itself, and so misses what the driver has set in them since.
"""

import io
import pickle
import sys
from functools import reduce
from typing import Any

Place = tuple[str, str]  # a module, and a global or Class.attribute in it
_applied: dict[Place, int] = {}


def apply_module_data(pickles: dict[Place, bytes]) -> None:
    """Each value is set once, and only if it differs, so what tasks build up there is kept."""
    for place, data in pickles.items():
        if _applied.get(place) != hash(data):
            module, (*path, name) = place[0], place[1].split(".")
            __import__(module)
            _assign(reduce(getattr, path, sys.modules[module]), name, pickle.loads(data))
            _applied[place] = hash(data)


def _assign(owner: object, name: str, value: Any) -> None:
    """In place where it can be, since other objects may refer to the module's own."""
    missing = object()
    current = vars(owner).get(name, missing)
    if type(current) is not type(value) or current is missing:
        setattr(owner, name, value)
    elif _alike(current, value):
        return
    elif isinstance(current, list):
        current[:] = value
    elif isinstance(current, dict | set):
        current.clear()
        current.update(value)
    else:
        setattr(owner, name, value)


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
