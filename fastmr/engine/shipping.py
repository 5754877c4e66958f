"""Pickles users' code for workers."""

import functools
import io
import linecache
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from fastmr._ext.serial.pickling import name_class
from fastmr.engine.module_data import Place
from fastmr.engine.parcel import Parcel, PickledParcel
from fastmr.engine.reach import Reach, is_library
from fastmr.engine.tasks import ScratchFile
from fastmr.errors import UsageError

T = TypeVar("T")
_CACHED_FUNCTION = type(functools.cache(len))


class Shipper:
    """Packs the parcels of one run.

    Code from a script or notebook travels whole, and its classes get names by which values in
    the shuffle refer to them. Code from a module is imported by the worker; the data that it
    reads from that module travels along, since the driver may have changed it.
    """

    def __init__(self, classes: dict[str, type], digest: Callable[[object], bytes] | None) -> None:
        self.classes, self._digest = classes, digest
        self.imported_later: set[str] = set()

    def pack(self, value: T) -> Parcel[T]:
        stream = io.BytesIO()
        pickler = CodePickler(stream, self.classes)
        try:
            pickler.dump(value)
            reach = Reach(*pickler.own_code)
            module_data = self._pickle_each(reach.module_data)
            pickler.dump((dict(self.classes), module_data, _notebook_cells(pickler.own_code)))
        except Exception as error:
            raise UsageError(
                f"the job cannot be sent to its workers: {error}. Make such objects in a Mapper's "
                "or Reducer's setup(), or inside the function"
            ) from error
        self.imported_later |= reach.imported_later
        sent = [(place, reach.module_data[place]) for place in sorted(module_data)]
        fingerprint = self._digest((value, sent)) if self._digest else os.urandom(16)
        return PickledParcel(stream.getvalue(), pickler.files, fingerprint)

    def _pickle_each(self, values: dict[Place, object]) -> dict[Place, bytes]:
        pickles = {}
        for place, value in values.items():
            if not _is_importable(place[0]):  # then its data travelled with its code
                continue
            with suppress(Exception):  # a lock or a connection: the worker's import makes its own
                stream = io.BytesIO()
                CodePickler(stream, self.classes).dump(value)
                pickles[place] = stream.getvalue()
        return pickles


def _notebook_cells(own_code: list[object]) -> dict[str, Any]:
    names = {code.__code__.co_filename for code in own_code if isinstance(code, FunctionType)}
    entries = {name: linecache.cache.get(name, ()) for name in names}
    return {name: entry for name, entry in entries.items() if entry[1:2] == (None,)}  # no file


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: object, classes: dict[str, type]) -> None:
        super().__init__(stream)
        self._classes = classes
        self.own_code: list[object] = []  # the user's functions and classes
        self.files: list[ScratchFile] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and not _is_importable(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # it has a lock
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, ScratchFile):
            self.files.append(value)
        if not isinstance(value, type | FunctionType):
            return NotImplemented
        if hasattr(value, "_clear_cache") and not _is_importable(value.__module__):
            registry = dict(vars(value)["registry"])  # singledispatch has weak references
            return functools.singledispatch, (registry[object],), registry, None, None, _register
        module = sys.modules.get(value.__module__)
        with _sent_whole(module):
            reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, type):
            self._classes[name_class(value)] = value
        if module is None or not is_library(module):
            self.own_code.append(value)
        return reduced


@contextmanager
def _sent_whole(module: ModuleType | None) -> Iterator[None]:
    """If workers cannot import it. cloudpickle's list is shared, so it is left as it was."""
    needed = module and module.__name__ != "__main__" and not _is_importable(module.__name__)
    if not needed or getattr(module, "__name__", "") in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _cached(function: Callable[..., T], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _register(dispatcher: Any, registry: dict[type, Callable[..., object]]) -> None:
    for cls, function in registry.items():
        dispatcher.register(cls, function)


def _is_importable(name: str) -> bool:
    """False for a script, a module that was loaded from a path, and one still being imported."""
    module = sys.modules.get(name)
    if module is None or name == "__main__":
        return False
    if getattr(module.__spec__, "_initializing", False) and not is_library(module):
        return False
    package = name.partition(".")[0]
    if is_library(module) or PathFinder.find_spec(package):
        return True
    # An editable install has a finder of its own; a test runner's is not in the worker.
    finders = [finder for finder in sys.meta_path if "editable" in repr(finder).lower()]
    return any(finder.find_spec(package, None) for finder in finders)
