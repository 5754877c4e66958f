"""Pickles users' code for workers."""

import functools
import io
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import FunctionType
from typing import Any, TypeVar

import cloudpickle

from fastmr._ext.serial.pickling import name_class
from fastmr.engine.parcel import Parcel, PickledParcel
from fastmr.engine.reach import Reach, is_library
from fastmr.engine.tasks import ScratchFile
from fastmr.errors import UsageError

T = TypeVar("T")
_CACHED_FUNCTION = type(functools.cache(len))


class Shipper:
    """Packs the parcels of one run.

    Code from a script or notebook travels whole, and its classes get names by which values in
    the shuffle refer to them. Code from a module is imported by the worker; the plain data that
    it reads from that module travels along, since the driver may have changed it.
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
            module_data = reach.module_data
            pickler.dump((dict(self.classes), module_data))
        except Exception as error:
            raise UsageError(
                f"the job cannot be sent to its workers: {error}. Make such objects in a Mapper's "
                "or Reducer's setup(), or inside the function"
            ) from error
        self.imported_later |= reach.imported_later
        fingerprint = self._digest((value, module_data)) if self._digest else os.urandom(16)
        return PickledParcel(stream.getvalue(), pickler.files, fingerprint)


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: object, classes: dict[str, type]) -> None:
        super().__init__(stream)
        self._classes = classes
        self.own_code: list[object] = []  # the user's functions and classes
        self.files: list[ScratchFile] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and not _is_importable(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, ScratchFile):
            self.files.append(value)
        if not isinstance(value, type | FunctionType):
            return NotImplemented
        module = sys.modules.get(value.__module__)
        if module and module.__name__ != "__main__" and not _is_importable(module.__name__):
            cloudpickle.register_pickle_by_value(module)
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, type):
            self._classes[name_class(value)] = value
        if module is None or not is_library(module):
            self.own_code.append(value)
        return reduced


def _cached(function: Callable[..., T], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _is_importable(name: str) -> bool:
    """False for a script, and for a module that was loaded from a path of its own."""
    module = sys.modules.get(name)
    if module is None or name == "__main__":
        return False
    package = name.partition(".")[0]
    if is_library(module) or PathFinder.find_spec(package):
        return True
    # An editable install has a finder of its own; a test runner's is not in the worker.
    finders = [finder for finder in sys.meta_path if "editable" in repr(finder).lower()]
    return any(finder.find_spec(package, None) for finder in finders)
