"""A value on its way to tasks."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from fastmr.engine.tasks import ScratchFile

if TYPE_CHECKING:
    from pickle import Unpickler

    from fastmr.engine.module_data import Datum, Place
    from fastmr.engine.module_watch import Watch

SCRIPT_MODULES = ("__main__", "__job__")  # the second is a file under `fastmr run`
_last_opened: dict[bytes, Any] = {}


class Parcel[T]:
    """Holds its value as it is, for tasks in this process."""

    def __init__(self, value: T) -> None:
        self._value = value

    def open(self, reuse: bool = False) -> T:
        return self._value


class PickledParcel[T](Parcel[T]):
    """Pickled once, however many tasks get it; see `shipping.Shipper`."""

    is_unpacking = False  # and so perhaps importing the user's modules

    def __init__(self, data: bytes, files: list[ScratchFile], fingerprint: bytes) -> None:
        self.data, self.fingerprint = data, fingerprint
        self._files = files  # those inside, where an executor can see them

    def open(self, reuse: bool = False) -> T:
        """A fresh copy; or with `reuse`, the one that this process made last time."""
        if not reuse:
            return self._unpack()
        if self.fingerprint not in _last_opened:
            _last_opened.clear()
            _last_opened[self.fingerprint] = self._unpack()
        value: T = _last_opened[self.fingerprint]
        return value

    def _unpack(self) -> T:
        import io
        import pickle

        unpickler = pickle.Unpickler(io.BytesIO(self.data))
        PickledParcel.is_unpacking = True
        try:
            value: T = unpickler.load()
            unpickler.load().install(unpickler)
        finally:
            PickledParcel.is_unpacking = False
        return value


class Extras(NamedTuple):
    """What the code in a parcel needs besides itself."""

    classes: dict[str, type]
    module_data: dict[Place, Datum] = {}
    cells: dict[str, Any] = {}  # the source of a notebook's cells, for tracebacks
    watch: Watch | None = None
    rest: RestOfScript | None = None

    def install(self, unpickler: Unpickler) -> None:
        if self.rest:
            self.rest.offer(unpickler)
        if self.classes:
            from fastmr._ext.serial.pickling import adopt_classes

            adopt_classes(self.classes)
        for cls in self.classes.values():
            if cls.__module__ in SCRIPT_MODULES:  # where the user's pickles look for it
                setattr(sys.modules["__main__"], cls.__qualname__, cls)
        if self.module_data:
            from fastmr.engine.module_data import apply_module_data

            apply_module_data(self.module_data)
        if self.watch:
            self.watch.start()
        if self.cells:
            import linecache

            linecache.cache.update(self.cells)


class RestOfScript(NamedTuple):
    """Definitions that the job does not name, but that the user's own pickles may.

    They and their Extras wait in the parcel until one is asked for, since they may import much.
    """

    names: list[str]
    shared_globals: list[dict[str, Any]]  # of the functions that came before

    def offer(self, unpickler: Unpickler) -> None:
        main = vars(sys.modules["__main__"])

        def look_up(name: str) -> object:
            if name not in self.names:
                raise AttributeError(name)
            del main["__getattr__"]
            current = [dict(each) for each in self.shared_globals]
            main.update(unpickler.load())
            unpickler.load().install(unpickler)
            for shared, values in zip(self.shared_globals, current, strict=True):
                shared.update(values)  # unpickling a function sets its globals to the driver's
            return main[name]

        for name in self.names:  # an earlier task's
            main.pop(name, None)
        main["__getattr__"] = look_up
