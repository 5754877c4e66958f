"""Copies of a user's Mapper or Reducer instance that share no state."""

import io
import pickle
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fastmr.engine.faithful_pickler import FaithfulPickler


def copier[T](instance: T) -> Callable[[], T]:
    """Unlike deepcopy's, a copy's closures and bound methods refer to the copy."""
    shared: list[object] = []
    namespaces: set[int] = set()

    class Pickler(FaithfulPickler):
        def globals_for(self, function: FunctionType, copied: dict[str, Any]) -> object:
            namespaces.add(id(function.__globals__))
            return function.__globals__

        def persistent_id(self, value: object) -> int | None:
            is_plain_function = isinstance(value, FunctionType) and not (
                value.__closure__ or value.__defaults__
            )
            is_code = is_plain_function or isinstance(value, type | ModuleType | CodeType)
            if not (is_code or id(value) in namespaces):
                return None
            shared.append(value)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, position: Any) -> object:
            return shared[int(position)]

    stream = io.BytesIO()
    Pickler(stream).dump(instance)
    data = stream.getvalue()
    return lambda: Unpickler(io.BytesIO(data)).load()
