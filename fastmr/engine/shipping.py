"""Packs users' code for workers, with all that it needs there."""

import io
import linecache
import os
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from fastmr.engine.code_pickler import CodePickler, is_importable
from fastmr.engine.module_data import Datum, Place
from fastmr.engine.outline import Outline, kind_of, parts_of
from fastmr.engine.parcel import SCRIPT_MODULES, Extras, Parcel, PickledParcel, RestOfScript
from fastmr.engine.reach import ANY_ITEM, Reach, is_imported
from fastmr.engine.tasks import noting_scratch_files
from fastmr.errors import UsageError

if TYPE_CHECKING:
    from fastmr.engine.module_watch import Watch

_MAX_UNNAMED_BYTES = 1 << 20  # of a definition that the job does not name, with what it refers to


class Shipper:
    """Packs the parcels of one run.

    Code from a script or notebook travels whole, and its classes get names by which values in
    the shuffle refer to them. Code from a module is imported by the worker; the data that it
    reads from that module travels along, since the driver may have changed it. `is_shared` is for
    workers that later runs will use.
    """

    def __init__(
        self,
        classes: dict[str, type],
        digest: Callable[[object], bytes] | None,
        is_shared: bool = False,
    ) -> None:
        self.classes, self._digest, self._is_shared = classes, digest, is_shared
        self.imported_later: set[str] = set()

    def pack[T](self, value: T) -> Parcel[T]:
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
        code, module_data = list(pickler.own_code), dict[Place, Datum]()
        while True:
            found: list[object] = []
            for place, value in reach.module_data.items():
                if place not in sent and _is_needed(place, value):
                    module_data[place], sent[place] = self._datum(place, value, reach, found)
            # Only pickling finds the code that large tables and libraries' objects hold.
            if all(id(each) in reach.objects for each in found):
                break
            code += found
            reach = Reach(*code)
        self.imported_later |= reach.imported_later
        watch = _watch(code, reach) if self._is_shared and reach.has_state else None
        return Extras(dict(self.classes), module_data, _notebook_cells(code), watch)

    def _datum(
        self, place: Place, value: object, reach: Reach, own_code: list[object]
    ) -> tuple[Datum, object]:
        """With what it holds: the value, or the outline of one that cannot be pickled."""
        try:
            pickled = self._dump(value, own_code)
        except Exception:
            value = self._outline(value, place[1].rpartition(".")[2], reach, ())
            pickled = self._dump(value, own_code)
        return Datum(pickled, id(value) in reach.held, isinstance(value, ModuleType)), value

    def _dump(self, value: object, own_code: list[object]) -> bytes:
        pickler = CodePickler(stream := io.BytesIO(), self.classes)
        pickler.dump(value)
        own_code += pickler.own_code
        return stream.getvalue()

    def _can_dump(self, value: object) -> bool:
        try:
            return type(value) in (str, int, float) or bool(self._dump(value, []))
        except Exception:
            return False

    def _outline(self, value: object, name: str, reach: Reach, holders: tuple[int, ...]) -> Outline:
        parts = None if id(value) in holders else parts_of(value)
        if parts is None or not self._can_dump(list(parts)):
            return Outline(kind_of(value), name in reach.assigned)
        parts, has_items = dict(parts), isinstance(value, dict | list | tuple)
        for key, part in parts.items():
            if not self._can_dump(part):
                inner = ANY_ITEM if has_items else key
                parts[key] = self._outline(part, inner, reach, (*holders, id(value)))
        assigned = frozenset(() if has_items else reach.assigned & parts.keys())
        return Outline(kind_of(value), name in reach.assigned, parts, assigned)


def _is_needed(place: Place, value: object) -> bool:
    """The data of a module that workers cannot import has travelled with its code."""
    is_loose_module = isinstance(value, ModuleType) and not (
        sys.modules.get(value.__name__) is value and is_importable(value.__name__)
    )
    return is_importable(place[0]) and not is_loose_module


def _watch(code: list[object], reach: Reach) -> Watch | None:
    """Code that travels whole is new in each task, and needs no watching."""
    imported = tuple(each for each in code if is_imported(each) and is_importable(each.__module__))
    modules = frozenset(filter(is_importable, reach.modules))
    if not (imported or modules or reach.imports_own):
        return None
    from fastmr.engine.module_watch import Watch

    return Watch(imported, modules, frozenset(reach.module_data), not reach.imports_own)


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
