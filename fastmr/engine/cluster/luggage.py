"""The user's own modules and the job's files, as one archive for the nodes."""

import importlib.util
import os
import sys
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastmr.engine.reach import is_library

CODE, WORKSPACE = "code", "workspace"


def pack(archive: str, workspace: str | None, imported_later: Iterable[str]) -> None:
    """`imported_later` names modules that the job's functions import when they run."""
    with tarfile.open(archive, "w", dereference=True) as tar:
        for name, path in dict([*_loaded_modules(), *_named_modules(imported_later)]).items():
            tar.add(path, f"{CODE}/{name}")
        if workspace:
            tar.add(workspace, WORKSPACE)


def unpack(archive: str, folder: str) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")


def _loaded_modules() -> Iterator[tuple[str, str]]:
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.name == name and spec.has_location and not is_library(module):
            package = name if spec.submodule_search_locations else name.rpartition(".")[0]
            if os.path.isfile(spec.origin):
                yield os.path.join(*package.split("."), os.path.basename(spec.origin)), spec.origin


def _named_modules(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    for spec in filter(None, map(importlib.util.find_spec, names)):
        for folder in map(Path, spec.submodule_search_locations or ()):
            for path in folder.rglob("*.py"):
                yield str(path.relative_to(folder.parent)), str(path)
        if spec.origin and not spec.submodule_search_locations:
            yield os.path.basename(spec.origin), spec.origin
