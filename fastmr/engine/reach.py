"""Follows what a function can reach, to learn whether it keeps state between calls."""

import dis
import enum
import functools
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from fastmr.engine.lazy_imports import resolve

ANY_ITEM = "[]"
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib") + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
)
_SCALARS = {type(None), bool, int, float, complex, str, bytes, range}
# Modules whose instances cannot change, or not in a way that could reach a result.
_INERT_MODULES = {"datetime", "decimal", "fractions", "pathlib", "re"}
_INERT_MODULES |= {"_struct", "logging", "operator", "typing", "zoneinfo"}
_INERT_TYPES = {"object", "ufunc", "_ArrayFunctionDispatcher", "_tuplegetter", "_abc_data"}
_REFLECTION = {"globals", "setattr", "vars", "exec", "eval", "__import__", "__dict__"}
_LOOK_UPS = {"getattr", "attrgetter", "globals", "vars", "__dict__"}  # these may read any name
_PICKLERS = {"pickle", "_pickle", "cloudpickle", "dill", "joblib", "shelve", "read_pickle"}


def _is_library_file(path: str | None) -> bool:
    return not path or path.startswith(_LIBRARY_FOLDERS) or _is_installed(path)


def _is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_library(module: ModuleType) -> bool:
    """Whether a module is installed, rather than the user's own."""
    if module.__name__ == "__main__":
        return False
    path = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), None)
    return _is_library_file(path)


_library_names: set[str] = set()


def own_files() -> Iterator[str]:
    """Those of the user's modules that this process has imported."""
    for name in sys.modules.keys() - _library_names - {"__main__"}:
        module = sys.modules.get(name)
        if not isinstance(module, ModuleType) or is_library(module):
            _library_names.add(name)
        elif (path := vars(module).get("__file__")) and os.path.exists(path):
            yield path


def last_edit() -> float:
    return max(map(os.path.getmtime, own_files()), default=0)


def package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def is_imported(code: Any) -> bool:
    """Whether a worker gets the class or function by importing its module."""
    module = sys.modules.get(code.__module__)
    return _is_settled(module) and _find(module, code.__qualname__) is code


def _find(owner: object, path: str) -> object:
    return functools.reduce(lambda each, name: getattr(each, name, None), path.split("."), owner)


def _is_settled(module: ModuleType | None) -> bool:
    """Not a script, and not a module that is still being imported: those travel whole."""
    spec = getattr(module, "__spec__", None)
    return (
        module is not None
        and module.__name__ != "__main__"
        and not getattr(spec, "_initializing", False)
    )


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imported_by(name: str, function: FunctionType) -> list[ModuleType]:
    """The loaded modules that an import statement may bind, whether it is relative or not."""
    relative = f"{function.__globals__.get('__package__')}.{name}".rstrip(".")
    choices = name, name.partition(".")[0], relative
    return [sys.modules[choice] for choice in choices if choice in sys.modules]


class Reach:
    """Everything that some callables can get at. When in doubt, it finds state."""

    def __init__(self, *roots: object) -> None:
        self.has_state = False
        self.modules: set[str] = set()  # of the user's own, whose state outlives a task
        self.imports_own = False  # inside a function
        self.imported_later: set[str] = set()  # their packages, unless the import is relative
        # What the code reads from the user's modules, by (module, name or Class.name).
        self.module_data: dict[tuple[str, str], object] = {}
        self.objects: dict[int, object] = {}  # all but scalars, by id
        self.mutables: list[object] = []
        self.assigned: set[str] = set()  # names, outside constructors; and ANY_ITEM
        self.held: set[int] = set()  # the ids of what default arguments and closures hold
        self._own_packages = {package_of(root) for root in roots} - {"builtins", "functools"}
        self._stored: set[str] = set()  # attributes that methods assign
        self._class_data: set[str] = set()
        self._names: set[str] = set()  # all that the code spells out
        self._libraries: set[str] = set()
        self._in_hand: list[ModuleType] = []  # the user's own, which the code refers to
        self._homes: dict[int, dict[str, Any]] = {}  # the globals of its functions, by id
        seen, pending = self.objects, list(roots)
        while pending:
            value = pending.pop()
            if type(value) not in _SCALARS and id(value) not in seen:
                seen[id(value)] = value
                pending.extend(self._visit(value))
            if not pending:  # a module may be passed around, so any name may be its attribute
                pending = [each for each in self._read_modules() if id(each) not in seen]
        for home in self._homes.values():
            self._read(home, {name for name, value in home.items() if id(value) in self.held})
        self.has_state |= bool(self._stored & self._class_data)

    @property
    def uses_modules(self) -> bool:
        return bool(self.modules) or self.imports_own

    @property
    def may_unpickle(self) -> bool:
        """Installed packages that unpickle for their callers do so in a `load` or `load_model`."""
        packages = self._libraries - sys.stdlib_module_names - {"fastmr"}
        loads = bool(packages) and any(name.partition("_")[0] == "load" for name in self._names)
        return loads or not _PICKLERS.isdisjoint(self._names | self._libraries)

    def _is_own(self, value: object) -> bool:
        module = sys.modules.get(getattr(value, "__module__", ""))
        return module is None or not is_library(module) or package_of(value) in self._own_packages

    def _visit(self, value: Any) -> Iterator[object]:
        if isinstance(value, FunctionType):
            yield from self._visit_function(value)
        elif isinstance(value, type):
            yield from self._visit_class(value)
        elif isinstance(value, ModuleType):
            self._note_module(value)
        elif isinstance(value, tuple | frozenset):
            yield from value
        elif isinstance(value, MethodType | BuiltinFunctionType):
            yield from (value.__self__, getattr(value, "__func__", None))
        elif isinstance(value, functools.partial):
            yield from (value.func, *value.args, *value.keywords.values())
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif package_of(type(value)) in ("builtins", "functools") and hasattr(value, "__wrapped__"):
            self.has_state |= hasattr(value, "cache_info")  # what it keeps may be mutable
            yield value.__wrapped__  # staticmethod, classmethod, lru_cache
        elif not self._is_inert(value):
            self.has_state = True
            self.mutables.append(value)
            yield type(value)
            if isinstance(value, dict | list) and len(value) < 1000:  # a table of functions?
                yield from value.values() if isinstance(value, dict) else value
            elif self._is_own(type(value)):
                yield from getattr(value, "__dict__", {}).values()

    @staticmethod
    def _is_inert(value: object) -> bool:
        kind = type(value)
        return (
            isinstance(value, enum.Enum)
            or package_of(kind) in _INERT_MODULES
            or kind.__name__ in _INERT_TYPES
            or kind.__name__.endswith("_descriptor")
        )

    def _visit_class(self, cls: type) -> Iterator[object]:
        if not self._is_own(cls) or issubclass(cls, enum.Enum):
            self._libraries.add(package_of(cls))
            return
        yield from cls.__bases__
        for name, member in vars(cls).items():
            is_special, path = name.startswith("__"), f"{cls.__qualname__}.{name}"
            if hasattr(member, "__get__"):  # only a function put there later needs sending
                may_differ = getattr(member, "__qualname__", path) != path and not is_special
            elif is_special or name == "_field_defaults":
                continue
            else:
                self._class_data.add(name)
                may_differ = not name.startswith(("_abc", "_field"))
            if may_differ and is_imported(cls):
                self.module_data[cls.__module__, path] = member
            yield member

    def _visit_function(self, function: FunctionType) -> Iterator[object]:
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                yield from self._hold(cell.cell_contents)
        if not self._is_own(function):
            self._libraries.add(package_of(function))
            if _is_installed(function.__code__.co_filename):  # a shallow look, at this one alone
                steps = dis.get_instructions(function)
                self.has_state |= any(step.opname == "STORE_GLOBAL" for step in steps)
            return
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        yield from self._hold(*defaults)
        yield from vars(function).values()
        self._class_data |= vars(function).keys()
        self._homes[id(function.__globals__)] = function.__globals__
        codes = list(_codes(function.__code__))
        names = {name for code in codes for name in code.co_names}
        self.has_state |= bool(names & _REFLECTION)
        self._names |= names
        if names & {"append", "setdefault"}:
            self.assigned.add(ANY_ITEM)
        loaded = set(function.__globals__) if "globals" in names else set()
        for instruction in (step for code in codes for step in dis.get_instructions(code)):
            self._note_store(instruction, function.__code__)
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                loaded.add(instruction.argval)
            elif instruction.opname == "IMPORT_NAME":
                self._note_import(instruction.argval)
                yield from _imported_by(instruction.argval, function)
        yield from self._read(function.__globals__, loaded)

    def _hold(self, *values: object) -> Iterator[object]:
        self.held |= {id(value) for value in values if type(value) not in _SCALARS}
        return iter(values)

    def _note_store(self, instruction: dis.Instruction, outermost: CodeType) -> None:
        action, _, place = instruction.opname.partition("_")
        if action not in ("STORE", "DELETE"):
            return
        is_item = place in ("SUBSCR", "SLICE")
        if (is_item or place in ("ATTR", "GLOBAL")) and outermost.co_name != "__init__":
            self.assigned.add(ANY_ITEM if is_item else instruction.argval)
        if place == "ATTR" and outermost.co_varnames[:1] == ("self",):
            self._stored.add(instruction.argval)
        elif place in ("ATTR", "GLOBAL"):
            self.has_state = True
        elif place == "DEREF":
            self.has_state |= instruction.argval in outermost.co_freevars

    def _note_import(self, name: str) -> None:
        """A module of the user's own that is imported inside a function may hold anything."""
        package = name.partition(".")[0]
        if package in sys.modules:
            own = not is_library(sys.modules[package])
        else:
            spec = importlib.util.find_spec(package) if package else None
            own = spec is None or (spec.origin != "built-in" and not _is_library_file(spec.origin))
        self.has_state |= own
        self.imports_own |= own
        if own and package:
            self.imported_later.add(package)
        elif package:
            self._libraries.add(package)

    def _note_module(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        if is_library(module) and package not in self._own_packages:
            self._libraries.add(package)
        else:
            self._in_hand.append(module)

    def _read_modules(self) -> list[object]:
        values = []
        for module in self._in_hand:
            names = set(vars(module))
            if self._names.isdisjoint(_LOOK_UPS) or is_library(module):
                names &= self._names
            self._class_data |= names
            values += self._read(vars(module), names)
        return [value for value in values if type(value) not in _SCALARS]

    def _read(self, namespace: dict[str, Any], names: Iterable[str]) -> list[object]:
        """The values of those globals that exist."""
        wanted = [name for name in namespace.keys() & names if name[-2:] != "__"]
        found = {name: resolve(namespace, name) for name in wanted}
        module = sys.modules.get(home := namespace.get("__name__", "__main__"))
        if _is_settled(module) and vars(module) is namespace:
            self.modules.add(home)
            self.module_data |= {(home, name): value for name, value in found.items()}
        return list(found.values())
