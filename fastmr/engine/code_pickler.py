"""Pickles code that workers cannot import, along with any value."""

import functools
import sys
from annotationlib import Format, ForwardRef, call_evaluate_function
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAliasType

import cloudpickle

from fastmr._ext.serial.pickling import name_class
from fastmr.engine.faithful_pickler import FaithfulPickler
from fastmr.engine.reach import is_library, package_of
from fastmr.engine.user_code import UserCode

_CACHED_FUNCTION = type(functools.cache(len))


class CodePickler(FaithfulPickler):
    def __init__(self, stream: object, classes: dict[str, type]) -> None:
        super().__init__(stream)
        self._classes = classes
        self.own_code: list[object] = []  # the user's functions and classes

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and not is_importable(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # it has a lock
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, TypeAliasType) and not is_importable(value.__module__ or ""):
            text = call_evaluate_function(value.evaluate_value, Format.STRING)  # it may recur
            make = functools.partial(TypeAliasType, type_params=value.__type_params__)
            return make, (value.__name__, text)
        if isinstance(value, UserCode):
            self._note_role(value.code)
        if not isinstance(value, type | FunctionType):
            is_mended = type(value) in (CodeType, ForwardRef)
            return super().reducer_override(value) if is_mended else NotImplemented
        if hasattr(value, "_clear_cache") and not is_importable(value.__module__):
            registry = dict(vars(value)["registry"])  # singledispatch has weak references
            return functools.singledispatch, (registry[object],), registry, None, None, _register
        module = sys.modules.get(value.__module__)
        with _sent_whole(module):
            reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, type):
            self._classes[name_class(value)] = value
        if module is None or not is_library(module):
            self.own_code.append(value)
        elif isinstance(value, type) and any(map(_is_fastmrs, value.__mro__)):
            self._note_role(value)
        return reduced

    def globals_for(self, function: FunctionType, copied: dict[str, Any]) -> object:
        """A lambda or closure shares the globals of its module, if workers import that anyway."""
        module = sys.modules.get(function.__module__)
        if module is None or vars(module) is not function.__globals__:
            return None
        if all(isinstance(value, ModuleType) for value in copied.values()):
            return None
        if is_library(module):
            if package_of(function) not in map(package_of, self.own_code):
                return None
            self.own_code.append(function)
        return _Globals(module) if is_importable(module.__name__) else None

    def _note_role(self, code: Any) -> None:
        """A mapper, a reducer or a format is the user's own, even if it has been installed."""
        while isinstance(code, functools.partial):
            code = code.func
        code = (
            code if isinstance(code, type | FunctionType) else getattr(code, "__func__", type(code))
        )
        if not (_is_fastmrs(code) or package_of(code) in sys.stdlib_module_names):
            self.own_code.append(code)


class _Globals:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (self._module,)


def _is_fastmrs(code: object) -> bool:
    return package_of(code) == "fastmr"


@contextmanager
def _sent_whole(module: ModuleType | None) -> Iterator[None]:
    """If workers cannot import it. cloudpickle's list is shared, so it is left as it was."""
    needed = module and module.__name__ != "__main__" and not is_importable(module.__name__)
    if not needed or getattr(module, "__name__", "") in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _cached[T](function: Callable[..., T], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _register(dispatcher: Any, registry: dict[type, Callable[..., object]]) -> None:
    for cls, function in registry.items():
        dispatcher.register(cls, function)


def is_importable(name: str) -> bool:
    """False for a script, a module that was loaded from a path, and one still being imported."""
    module = sys.modules.get(name)
    if module is None or name == "__main__":
        return False
    if getattr(module.__spec__, "_initializing", False) and not is_library(module):
        return False
    package = name.partition(".")[0]
    if is_library(module) or PathFinder.find_spec(package):
        return True
    # An editable install has a finder of its own; a test runner's is not in the worker.
    finders = [finder for finder in sys.meta_path if "editable" in repr(finder).lower()]
    return any(finder.find_spec(package, None) for finder in finders)
