"""A value on its way to tasks."""

import sys
from typing import Any, Generic, NamedTuple, TypeVar

from fastmr.engine.tasks import ScratchFile

T = TypeVar("T")
_last_opened: dict[bytes, Any] = {}


class Parcel(Generic[T]):
    """Holds its value as it is, for tasks in this process."""

    def __init__(self, value: T) -> None:
        self._value = value

    def open(self, reuse: bool = False) -> T:
        return self._value


class PickledParcel(Parcel[T]):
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
            Extras(*unpickler.load()).install()
        finally:
            PickledParcel.is_unpacking = False
        return value


class Extras(NamedTuple):
    """What the code in a parcel needs besides itself."""

    classes: dict[str, type]
    module_data: dict[tuple[str, str], bytes]
    cells: dict[str, Any]  # the source of a notebook's cells, for tracebacks

    def install(self) -> None:
        if self.classes:
            from fastmr._ext.serial.pickling import adopt_classes

            adopt_classes(self.classes)
        for cls in self.classes.values():
            if cls.__module__ in ("__main__", "__job__"):  # where the user's pickles look for it
                setattr(sys.modules["__main__"], cls.__qualname__, cls)
        if self.module_data:
            from fastmr.engine.module_data import apply_module_data

            apply_module_data(self.module_data)
        if self.cells:
            import linecache

            linecache.cache.update(self.cells)
