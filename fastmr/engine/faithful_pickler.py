"""cloudpickle, mended where its copy of code would behave otherwise than the original."""

from abc import ABCMeta
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from enum import Enum
from functools import partial
from types import CellType, CodeType, FunctionType, MemberDescriptorType
from typing import Any

import cloudpickle

from fastmr.engine.lazy_imports import resolve


class FaithfulPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: object) -> None:
        super().__init__(stream)
        self._cells: dict[int, CellType] = {}  # by the id of the original, which the memo holds

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which tracebacks need
            return _make_code, (*self.dispatch_table[CodeType](value), value.co_filename)
        if isinstance(value, ForwardRef):  # it would bring all the globals of its module
            return partial(ForwardRef, module=value.__forward_module__), (value.__forward_arg__,)
        if isinstance(value, FunctionType):
            return self._reduce_function(value)
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        make, arguments, *rest = reduced
        if rest and not issubclass(value, Enum):
            state, *_, fill = rest
            state[0]["__annotations__"] = annotations_of(value)  # cloudpickle drops them
            # Without slots, the copy's instances would not fit the original.
            if vars(value).get("__slots__") and type(value) in (type, ABCMeta):
                arguments[3]["__slots__"] = value.__slots__
            return make, arguments, (fill, state), None, None, _refill_class
        return reduced

    def globals_for(self, function: FunctionType, copied: dict[str, Any]) -> object:
        """What unpickles as the function's globals, or None to give it the `copied` ones."""
        return None

    def _reduce_function(self, function: FunctionType) -> Any:
        """cloudpickle evaluates annotations, whose names may exist only for a type checker."""
        try:
            reduced = super().reducer_override(function)
        except NameError:
            annotate, function.__annotations__ = function.__annotate__, annotations_of(function)
            try:
                reduced = super().reducer_override(function)
            finally:
                function.__annotate__ = annotate
        return reduced if reduced is NotImplemented else self._reconnected(function, *reduced)

    def _reconnected(
        self, function: FunctionType, make: object, arguments: Any, state: Any, *rest: object
    ) -> tuple[Any, ...]:
        """cloudpickle gives each function its own cells, so none would see another's `nonlocal`."""
        code, namespace, name, defaults, cells = arguments
        if function.__closure__:
            cells = tuple(self._cells.setdefault(id(c), CellType()) for c in function.__closure__)
        copied = state[1]["__globals__"]
        copied |= {name: resolve(function.__globals__, name) for name in copied}
        if (home := self.globals_for(function, copied)) is not None:
            namespace, state[1]["__globals__"] = home, {}
        return make, (code, namespace, name, defaults, cells), state, *rest


def annotations_of(code: type | FunctionType) -> dict[str, Any]:
    return get_annotations(code, format=Format.FORWARDREF)


def _make_code(make: Callable[..., CodeType], arguments: tuple[Any, ...], path: str) -> CodeType:
    return make(*arguments).replace(co_filename=path)


def _refill_class(cls: type, content: tuple[Callable[..., object], Any]) -> None:
    """A process that has seen the class reuses it, with attributes that the sender's may lack."""
    fill, state = content
    for name in vars(cls).keys() - state[0].keys():
        if not (name.endswith("__") or isinstance(vars(cls)[name], MemberDescriptorType)):
            delattr(cls, name)
    fill(cls, state)
