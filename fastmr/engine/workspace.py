"""The folder that tasks work in, when the job brings files along."""

import os
import shutil
from collections.abc import Iterable, Mapping

from fastmr.errors import InputNotFoundError, UsageError

Path = str | os.PathLike[str]
Files = Mapping[str, Path] | Iterable[Path]


def name_files(files: Files | Path) -> dict[str, str]:
    """Absolute paths, by the name that tasks will see."""
    if isinstance(files, Mapping):
        pairs = list(files.items())
    else:
        paths = [files] if isinstance(files, str | os.PathLike) else files
        pairs = [(os.path.basename(os.path.abspath(path)), path) for path in paths]
    named: dict[str, str] = {}
    for name, path in pairs:
        if os.sep in name or name in ("", ".", ".."):
            raise UsageError(f"{name!r} cannot name a file in the tasks' folder")
        if not os.path.exists(path):
            raise InputNotFoundError(f"the job's file {os.fspath(path)} does not exist")
        if named.setdefault(name, os.path.abspath(path)) != os.path.abspath(path):
            raise UsageError(f"two of the job's files are named {name}")
    return named


def make_workspace(files: Mapping[str, str], folder: str) -> str:
    """Copies, not links, so that a task cannot harm the originals."""
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    for name, path in files.items():
        (shutil.copytree if os.path.isdir(path) else shutil.copy2)(path, os.path.join(folder, name))
    for inner, _, _ in os.walk(folder):  # a read-only one could never be removed
        os.chmod(inner, 0o700)
    return folder
