"""cloudpickle, mended where its copy of code would behave otherwise than the original."""

from collections.abc import Callable
from enum import Enum
from types import CellType, CodeType, FunctionType
from typing import Any

import cloudpickle


class FaithfulPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: object) -> None:
        super().__init__(stream)
        self._cells: dict[int, CellType] = {}  # by the id of the original, which the memo holds

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which tracebacks need
            return _make_code, (*self.dispatch_table[CodeType](value), value.co_filename)
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        make, arguments, *rest = reduced
        if isinstance(value, FunctionType) and value.__closure__:
            # cloudpickle gives each function its own cells, so none would see another's `nonlocal`.
            cells = tuple(self._cells.setdefault(id(c), CellType()) for c in value.__closure__)
            return make, (*arguments[:-1], cells), *rest
        if isinstance(value, type) and rest and not issubclass(value, Enum):
            state, *_, fill = rest
            return make, arguments, (fill, state), None, None, _refill_class
        return reduced


def _make_code(make: Callable[..., CodeType], arguments: tuple[Any, ...], path: str) -> CodeType:
    return make(*arguments).replace(co_filename=path)


def _refill_class(cls: type, content: tuple[Callable[..., object], Any]) -> None:
    """A process that has seen the class reuses it, with attributes that the sender's may lack."""
    fill, state = content
    for name in vars(cls).keys() - state[0].keys():
        if not name.startswith("__"):
            delattr(cls, name)
    fill(cls, state)
