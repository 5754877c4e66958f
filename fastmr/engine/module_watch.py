"""Tells whether tasks have changed a worker's copy of the user's modules.

A Session does not use such a worker again: a later run would find what they left there.
"""

import hashlib
import pickle
import sys
from contextlib import suppress
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from fastmr.engine.module_data import MISSING, Place, undo_module_data
from fastmr.engine.reach import Reach

_snapshots: dict[Watch, _Snapshot] = {}


class Watch(NamedTuple):
    """Where the code in one parcel may keep state."""

    code: tuple[object, ...]  # that workers import
    modules: frozenset[str]
    places: frozenset[Place]
    is_complete: bool  # a module that is imported inside a function may hold anything

    def start(self) -> None:
        if self not in _snapshots:
            _snapshots[self] = _Snapshot(self)


def end_run() -> bool:
    """Whether the modules are as they were imported, but for data that any run would set again."""
    undone = undo_module_data()
    snapshots = list(_snapshots.values())
    _snapshots.clear()
    return all(snapshot.holds(undone) for snapshot in snapshots)


class _Snapshot:
    def __init__(self, watch: Watch) -> None:
        modules = {name: sys.modules[name] for name in watch.modules & sys.modules.keys()}
        data = (
            vars(sys.modules[home]).get(path.partition(".")[0])
            for home, path in watch.places
            if home in sys.modules
        )
        reach = Reach(*watch.code, tuple(data))
        found = reach.objects.values()
        self._functions = [each for each in found if isinstance(each, FunctionType)]
        self._caches: list[Any] = [each for each in found if hasattr(type(each), "cache_info")]
        self._mutables = reach.mutables
        owners = *modules.values(), *self._functions, *(c for c in found if isinstance(c, type))
        self._bindings = [(owner, dict(vars(owner))) for owner in owners]
        self._digest = self._take_digest() if watch.is_complete else None

    def holds(self, undone: set[tuple[int, str]]) -> bool:
        is_rebound = any(
            before.get(name, MISSING) is not vars(owner).get(name, MISSING)
            for owner, before in self._bindings
            for name in before.keys() | vars(owner).keys()
            if not name.endswith("__") and (id(owner), name) not in undone
        )
        return not is_rebound and self._digest is not None and self._digest == self._take_digest()

    def _take_digest(self) -> bytes | None:
        """None if something cannot be looked into."""
        digest = hashlib.sha256()
        with suppress(Exception):
            cells = [c.cell_contents for each in self._functions for c in each.__closure__ or ()]
            sizes = [cache.cache_info().currsize for cache in self._caches]
            _Digester(SimpleNamespace(write=digest.update), 5).dump((self._mutables, cells, sizes))
            return digest.digest()
        return None


class _Digester(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        is_lock = type(value).__module__ == "_thread" and hasattr(value, "acquire")
        if value is not int and (is_lock or isinstance(value, type | FunctionType | ModuleType)):
            return int, (id(value),)
        return NotImplemented
