"""A value on its way to tasks."""

import sys
from typing import Any, Generic, TypeVar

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
        value: T = unpickler.load()
        classes, module_data = unpickler.load()
        if classes:
            from fastmr._ext.serial.pickling import adopt_classes

            adopt_classes(classes)
        for (module, name), data in module_data.items():
            __import__(module)
            _set_global(vars(sys.modules[module]), name, data)
        return value


def _set_global(namespace: dict[str, Any], name: str, data: Any) -> None:
    """In place where it can be, since other objects may refer to the module's own container."""
    current = namespace.get(name)
    same_kind = type(current) == type(data)  # noqa: E721
    if same_kind and isinstance(current, list):
        current[:] = data
    elif same_kind and isinstance(current, dict | set):
        current.clear()
        current.update(data)
    else:
        namespace[name] = data
