"""Where files are: on this machine, on HDFS, on S3, or wherever fsspec reaches."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from fastmr.errors import JobError
from fastmr.formats.storage.base import Entry, Location
from fastmr.formats.storage.listing import list_files
from fastmr.formats.storage.local import LOCAL
from fastmr.formats.storage.urls import locate

__all__ = [
    "Entry",
    "Location",
    "as_location",
    "check_unchanged",
    "list_files",
    "locate",
    "open_input",
    "version",
]


def as_location(path: str) -> Location:
    """Inside the engine, a plain string is always a local path."""
    return path if isinstance(path, Location) else Location(LOCAL, path)


def open_input(
    path: str, on_read: Callable[[int], None] | None = None, end: int | None = None
) -> IO[bytes]:
    """`on_read` is told of the bytes as they are read. Little is expected to be read past `end`."""
    file = as_location(path)
    return file.store.open(file, on_read, end)


def check_unchanged(path: str, size: int, stamp: tuple[float, str | None] | None) -> None:
    """A file may grow while it is read, as a log does. Any other change could mix up records.

    `stamp` is its time and version when it was listed.
    """
    if stamp and not isinstance(path, Location):
        with suppress(OSError):  # the usual case, and a quick one, for there may be many files
            status = os.stat(path)
            if (status.st_size, status.st_mtime) == (size, stamp[0]):
                return
    now = as_location(path).stat()
    if now is None or now.size < size:
        raise JobError(f"{path} {'shrank' if now else 'vanished'} while the job read it")
    if stamp is None:
        return
    is_other = now.version != stamp[1]
    if now.store.is_local:  # some mounts number their files anew, so the time decides first
        is_other = now.modified != stamp[0] and (is_other or now.size == size)
    if is_other:
        raise JobError(f"{path} was replaced while the job read it")


def version(path: str) -> object:
    """Something that changes whenever the file does."""
    if isinstance(path, Location):
        entry = path if isinstance(path, Entry) else path.stat()
        return entry and (entry.size, entry.modified, entry.version)
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
