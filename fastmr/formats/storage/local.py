"""This machine's files."""

import errno
import io
import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from fastmr.formats.storage.base import Entry, Location, Store


class _WatchedFile(io.FileIO):
    on_read: Callable[[int], None] | None = None

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        if self.on_read:
            self.on_read(count)
        return count


class LocalStore(Store):
    is_local = True

    def __reduce__(self) -> str:
        return "LOCAL"

    def stat(self, location: Location) -> Entry | None:
        return self._stat(location.path)

    def _stat(self, path: str) -> Entry | None:
        entry = Entry(self, path)
        try:
            status = os.stat(path)
        except FileNotFoundError, NotADirectoryError:
            entry.kind = "broken link"
            return entry if os.path.islink(path) else None
        if stat.S_ISDIR(status.st_mode):
            entry.kind, entry.identity = "folder", (status.st_dev, status.st_ino)
        elif stat.S_ISREG(status.st_mode):
            entry.size, entry.version = status.st_size, str(status.st_ino)
        else:
            entry.kind = "stream"
        entry.modified, entry.permission = status.st_mtime, stat.S_IMODE(status.st_mode)
        entry.owner, entry.group = status.st_uid, status.st_gid
        return entry

    def children(self, folder: Location, wanted: Callable[[str], object] = bool) -> list[Entry]:
        names = sorted(filter(wanted, os.listdir(folder.path or os.curdir)))
        start = os.path.join(folder.path, "")
        return [entry for name in names if (entry := self._stat(start + name))]

    def open(
        self, file: Location, on_read: Callable[[int], None] | None = None, end: int | None = None
    ) -> IO[bytes]:
        raw = _WatchedFile(file.path)
        raw.on_read = on_read
        return io.BufferedReader(raw, 4096)  # large reads bypass the buffer

    def upload(self, local: str, target: Location) -> None:
        shutil.copyfile(local, target.path)

    def make_folder(self, folder: Location) -> None:
        os.makedirs(folder.path, exist_ok=True)

    def move(self, source: Location, target: Location, replace: bool = False) -> None:
        if not replace and os.path.lexists(target.path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target.path)
        os.rename(source.path, target.path)

    def remove(self, location: Location) -> None:
        path = location.path.rstrip("/")  # a link is removed, never what it leads to
        with suppress(FileNotFoundError):
            (shutil.rmtree if stat.S_ISDIR(os.lstat(path).st_mode) else os.remove)(path)


LOCAL = LocalStore()
