"""Pickles the values that have no encoding of their own.

A class from a script or notebook cannot be imported, and its whole definition is too much to
repeat in every value. The driver sends it once, with a name, and values carry only the name.
"""

import copyreg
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


_HEAP_TYPE = 1 << 9  # in a type's flags: it is not built in
_HOOKS = {"__new__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__slots__"}


def is_plain_class(cls: type) -> bool:
    """Whether an instance is no more than its `__dict__`, and asks nothing special of pickle."""
    return (
        cls not in copyreg.dispatch_table
        and cls.__dictoffset__ != 0
        and all(
            base.__flags__ & _HEAP_TYPE and _HOOKS.isdisjoint(vars(base))
            for base in cls.__mro__[:-1]
        )
        and cls.__basicsize__ <= type("Plain", (), {}).__basicsize__
    )


def is_named_tuple(cls: type) -> bool:
    made = cls.__bases__ == (tuple,) and "_make" in vars(cls)
    return made and vars(cls).keys().isdisjoint({"__reduce__", "__reduce_ex__"})
