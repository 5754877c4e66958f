"""Packs users' code for workers, with all that it needs there."""

import io
import linecache
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar

from fastmr.engine.code_pickler import CodePickler, is_importable
from fastmr.engine.module_data import Datum, Place
from fastmr.engine.parcel import SCRIPT_MODULES, Extras, Parcel, PickledParcel, RestOfScript
from fastmr.engine.reach import Reach
from fastmr.engine.tasks import noting_scratch_files
from fastmr.errors import UsageError

T = TypeVar("T")
_MAX_UNNAMED_BYTES = 1 << 20  # of a definition that the job does not name, with what it refers to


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
        stream, sent = io.BytesIO(), dict[Place, object]()
        pickler = CodePickler(stream, self.classes)
        try:
            with noting_scratch_files() as files:
                pickler.dump(value)
            reach = Reach(*pickler.own_code)
            script = _script_definitions(pickler.own_code) if reach.may_unpickle else {}
            rest = RestOfScript([*script], [*pickler.globals_ref.values()]) if script else None
            pickler.dump(self._extras(pickler, reach, sent)._replace(rest=rest))
            if script:
                pickler.dump(script)
                pickler.dump(self._extras(pickler, Reach(*pickler.own_code), sent))
        except Exception as error:
            raise UsageError(
                f"the job cannot be sent to its workers: {error}. Make such objects in a Mapper's "
                "or Reducer's setup(), or inside the function"
            ) from error
        content = value, sorted(sent.items()), script
        fingerprint = self._digest(content) if self._digest else os.urandom(16)
        return PickledParcel(stream.getvalue(), list(files), fingerprint)

    def _extras(self, pickler: CodePickler, reach: Reach, sent: dict[Place, object]) -> Extras:
        """Leaves out the module data that is in `sent`, and adds the rest there."""
        self.imported_later |= reach.imported_later
        module_data = {}
        for place, value in reach.module_data.items():
            if place in sent or not is_importable(place[0]):  # then it travelled with its code
                continue
            with suppress(Exception):  # a lock or a connection: the worker's import makes its own
                stream = io.BytesIO()
                CodePickler(stream, self.classes).dump(value)
                module_data[place] = Datum(stream.getvalue(), is_held=id(value) in reach.held)
                sent[place] = value
        cells = _notebook_cells(pickler.own_code)
        return Extras(classes=dict(self.classes), module_data=module_data, cells=cells)


def _script_definitions(own_code: list[object]) -> dict[str, object]:
    """The script's classes and functions, but for those that are a burden and not needed anyway."""
    namespace = dict(vars(sys.modules["__main__"]))
    for code in own_code:
        if isinstance(code, FunctionType) and code.__module__ in SCRIPT_MODULES:
            namespace |= code.__globals__
    return {
        name: value
        for name, value in namespace.items()
        if isinstance(value, type | FunctionType)
        and value.__module__ in SCRIPT_MODULES
        and (value in own_code or _is_light(value))
    }


class _Scale:
    def __init__(self) -> None:
        self._size = 0

    def write(self, data: Any) -> None:
        self._size += memoryview(data).nbytes
        if self._size > _MAX_UNNAMED_BYTES:
            raise OverflowError


def _is_light(definition: object) -> bool:
    try:
        CodePickler(_Scale(), {}).dump(definition)
    except Exception:
        return False
    return True


def _notebook_cells(own_code: list[object]) -> dict[str, Any]:
    names = {code.__code__.co_filename for code in own_code if isinstance(code, FunctionType)}
    entries = {name: linecache.cache.get(name, ()) for name in names}
    return {name: entry for name, entry in entries.items() if entry[1:2] == (None,)}  # no file
