"""Loads a script, with fastmr's `mrjob` in place of any that is installed."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

_API = "fastmr.hadoop.mrjob.api"
_MODULES = ("compat", "job", "protocol", "step", "util")
_reloading: list[str] = []  # paths


class _Importer:
    """Each `mrjob.X` is a module of its own, with the names of `api.X`."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "mrjob":
            return None
        if module and module not in _MODULES:
            raise ModuleNotFoundError(f"fastmr mrjob does not supply {name}", name=name)
        return ModuleSpec(name, cls, is_package=not module)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        ours = vars(importlib.import_module(_API + module.__name__.removeprefix("mrjob")))
        public = [name for name in ours if name[0] != "_" or name == "__version__"]
        vars(module).update({name: ours[name] for name in public if name not in _MODULES})


def is_reloading() -> bool:
    """Whether a task is loading the script, which must then not start its job again."""
    return bool(_reloading)


def _forget_users_modules() -> None:
    """Those that an earlier task imported may hold its state, or what an older file said."""
    from fastmr.engine.reach import is_library

    for name, module in list(sys.modules.items()):
        is_source = str(getattr(module, "__dict__", {}).get("__file__")).endswith(".py")
        if is_source and name != "__main__" and not is_library(module):
            del sys.modules[name]


class Script(NamedTuple):
    """A file's code, which travels with the job."""

    path: str
    module: str
    source: bytes

    @classmethod
    def read(cls, path: str, module: str) -> Script:
        with open(path, "rb") as file:
            return cls(os.path.abspath(path), module, file.read())

    def run(self, name: str) -> ModuleType:
        """Execute it as a new module of that name."""
        if _Importer not in sys.meta_path:
            sys.meta_path.insert(0, _Importer)
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__package__ = self.path, name.rpartition(".")[0]
        exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        return module

    def reload(self) -> ModuleType:
        """For a task: fresh globals, and without the `if __name__ == "__main__"` block."""
        name = "__task__" if self.module == "__main__" else self.module
        if "" not in sys.path:
            sys.path.append("")  # for modules among the job's files
        if _Importer in sys.meta_path:  # not this process's first task
            _forget_users_modules()
        _reloading.append(self.path)
        try:
            module = sys.modules[self.module] = self.run(name)
        finally:
            _reloading.pop()
        classes: list[Any] = [each for each in vars(module).values() if isinstance(each, type)]
        for each in classes:
            if each.__module__ == name:
                each.__module__ = self.module  # pickles must name them as the driver does
        return module
