"""Pickles the values that have no encoding of their own.

A class from a script or notebook cannot be imported, and its whole definition is too much to
repeat in every value. The driver sends it once, with a name, and values carry only the name.
"""

import io
from typing import Any

import cloudpickle

_classes: dict[str, type] = {}
_names: dict[type, str] = {}


def name_class(cls: type) -> str:
    """The name that `cls` travels under; a redefined class gets a new one."""
    if cls not in _names:
        name = f"{cls.__module__}.{cls.__qualname__}"
        while name in _classes:
            name += "'"
        adopt_classes({name: cls})
    return _names[cls]


def adopt_classes(classes: dict[str, type]) -> None:
    _classes.update(classes)
    _names.update({cls: name for name, cls in classes.items()})


def named_class(name: str) -> type:
    return _classes[name]


class _ValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value in _names:
            return named_class, (_names[value],)
        return super().reducer_override(value)


def dumps(value: object) -> bytes:
    stream = io.BytesIO()
    _ValuePickler(stream).dump(value)
    return stream.getvalue()
