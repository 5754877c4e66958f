"""Copies of a user's Mapper or Reducer instance that share no state."""

import io
import pickle
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from fastmr.engine.faithful_pickler import FaithfulPickler

T = TypeVar("T")


def copier(instance: T) -> Callable[[], T]:
    """Unlike deepcopy's, a copy's closures and bound methods refer to the copy."""
    shared: list[object] = []

    class Pickler(FaithfulPickler):
        def persistent_id(self, value: object) -> int | None:
            is_plain_function = isinstance(value, FunctionType) and not (
                value.__closure__ or value.__defaults__
            )
            if not (is_plain_function or isinstance(value, type | ModuleType | CodeType)):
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
