"""Finding and opening input files."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from fastmr.errors import InputNotFoundError, JobError


class File(NamedTuple):
    path: str
    size: int | None  # None for a pipe or device, which can be read only once


def list_files(pattern: str) -> list[File]:
    """The files that a path, folder or glob stands for, in sorted order.

    Names that start with `_` or `.` are skipped, unless they are spelled out.
    """
    if os.path.lexists(pattern):
        return list(_walk(pattern, ()))
    import glob

    matches = {
        path
        for choice in _expand_braces(pattern)
        for path in glob.glob(choice.replace("[^", "[!"), recursive=True)
        if not _wildcard_hit_hidden(path, choice)
    }
    if not matches:
        raise InputNotFoundError(f"no input file matches {pattern}")
    ordered = sorted(matches, key=lambda path: path.split(os.sep))
    return list(dict.fromkeys(file for path in ordered for file in _walk(path, ())))


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def _wildcard_hit_hidden(path: str, pattern: str) -> bool:
    spelled = pattern.split(os.sep)
    if is_hidden(spelled[-1]):
        spelled.append(os.path.basename(path))
    return any(is_hidden(name) and name not in spelled for name in path.split(os.sep))


def _expand_braces(pattern: str) -> list[str]:
    before, closed, after = pattern.partition("}")
    before, opened, choices = before.rpartition("{")
    if not (opened and closed):
        return [pattern]
    return [one for item in choices.split(",") for one in _expand_braces(before + item + after)]


def _walk(path: str, ancestors: tuple[tuple[int, int], ...]) -> Iterator[File]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        raise InputNotFoundError(f"{path} is a link to nothing") from None
    if not stat.S_ISDIR(status.st_mode):
        if stat.S_ISREG(status.st_mode):
            yield File(path, status.st_size)
        elif not ancestors:  # opening a stray pipe in a folder could block for ever
            yield File(path, None)
    elif (identity := (status.st_dev, status.st_ino)) not in ancestors:
        for name in sorted(os.listdir(path)):
            if not is_hidden(name):
                yield from _walk(os.path.join(path, name), (*ancestors, identity))


class _WatchedFile(io.FileIO):
    on_read: Callable[[int], None] | None = None

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        if self.on_read:
            self.on_read(count)
        return count


def open_input(path: str, on_read: Callable[[int], None] | None = None) -> IO[bytes]:
    """`on_read` is told of the bytes as they are read."""
    file = _WatchedFile(path)
    file.on_read = on_read
    return io.BufferedReader(file, 4096)  # large reads bypass the buffer


def check_unchanged(path: str, size: int) -> None:
    """A file may grow while it is read, as a log does; if it shrank, records were missed."""
    if os.stat(path).st_size < size:
        raise JobError(f"{path} shrank while the job read it")


def version(path: str) -> object:
    """Something that changes whenever the file does."""
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
