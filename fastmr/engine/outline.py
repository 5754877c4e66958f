"""Module data that cannot be pickled whole, such as settings that hold a lock or a connection."""

import io
import sys
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

from fastmr.errors import JobError

_PLAIN_BASES = ("abc", "typing", "types", "argparse", "fastmr.roles")


class Outline(NamedTuple):
    """A worker keeps its own object of this kind, and gives it these parts."""

    kind: str
    is_assigned: bool  # by the job's code, so a worker may not have made its own yet
    parts: dict[Any, object] | None = None  # each a value or an Outline
    assigned_parts: frozenset[str] = frozenset()


class Unsent:
    """Takes the place of what the driver put there. Only a task that uses it fails."""

    def __init__(self, path: str, kind: str) -> None:
        self.__message = (
            f"the driver set {path} to a {kind}, which cannot be sent to workers. "
            "Make it in a Mapper's or Reducer's setup(), or inside the function"
        )

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise JobError(self.__message)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()

    __bool__ = __call__ = __iter__ = __next__ = __getitem__ = __setitem__ = _refuse
    __len__ = __enter__ = __exit__ = __str__ = _refuse


def kind_of(value: object) -> str:
    if isinstance(value, FunctionType):
        return f"function {value.__code__.co_qualname}"
    # A notebook's standard streams have classes of their own.
    return "file" if isinstance(value, io.IOBase) else type(value).__qualname__


def parts_of(value: object) -> dict[Any, object] | None:
    """None for a library's object, whose insides belong to one process."""
    from fastmr.engine.reach import is_library

    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    modules = (sys.modules.get(cls.__module__) for cls in type(value).__mro__[:-1])
    is_own = not any(
        module and module.__name__ not in _PLAIN_BASES and is_library(module) for module in modules
    )
    return getattr(value, "__dict__", None) if is_own else None
