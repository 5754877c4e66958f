"""Temporary folders that do not outlive their job for long, even if it is killed."""

import errno
import fcntl
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from fastmr.errors import JobError

SCRATCH_PREFIX = ".fastmr-scratch-"
_TOKEN_BYTES = 8


def unique_name(prefix: str) -> str:
    return prefix + os.urandom(_TOKEN_BYTES).hex()


class TemporaryFolder:
    """A folder in `parent`, made on first use and removed by `remove()` or with this object.

    It is locked while its process lives. Making one sweeps away unlocked ones of its kind.
    """

    def __init__(self, parent: str, prefix: str) -> None:
        self._parent, self._prefix = parent, prefix
        self._remove: Callable[[], object] = lambda: None

    @cached_property
    def path(self) -> str:
        os.makedirs(self._parent, exist_ok=True)
        sweep(self._parent, self._prefix)
        lock = None
        while lock is None:  # another run's sweep may get there between mkdir and flock
            path = os.path.join(self._parent, unique_name(self._prefix))
            os.mkdir(path, 0o700)
            lock = _lock(path)
        self._remove = weakref.finalize(self, _remove, path, lock, os.getpid())
        return path

    def remove(self) -> None:
        self._remove()


def _lock(path: str) -> int | None:
    """A descriptor that holds the folder's lock; None if it is taken, gone or not ours."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.lstat(path)
    except (BlockingIOError, FileNotFoundError):
        os.close(descriptor)
        return None
    except OSError:  # a file system without locks: nothing is swept there
        pass
    return descriptor


def _remove(path: str, lock: int, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked child that is exiting
        shutil.rmtree(path, ignore_errors=True)
    os.close(lock)


def sweep(parent: str, prefix: str) -> None:
    for name in os.listdir(parent) if os.access(parent, os.R_OK) else []:
        token = name.removeprefix(prefix)
        if token == name or len(token) != 2 * _TOKEN_BYTES or token.strip("0123456789abcdef"):
            continue
        path = os.path.join(parent, name)
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(descriptor).st_uid == os.geteuid():
                    shutil.rmtree(path)
            finally:
                os.close(descriptor)


class KeptFolder:
    """A private folder that a later run with the same `key` finds again, until it is removed."""

    def __init__(self, parent: str, key: str) -> None:
        import hashlib

        digest = hashlib.sha256(f"{os.geteuid()}:{key}".encode(errors="replace")).hexdigest()
        self.path = os.path.join(parent, f".fastmr-resume-{digest[:32]}")
        os.makedirs(self.path, 0o700, exist_ok=True)
        check_private(self.path)
        if (lock := _lock(self.path)) is None:
            raise JobError("another run is resuming this job right now")
        self.release = weakref.finalize(self, os.close, lock)

    def token(self) -> bytes:
        """16 random bytes, drawn by the first run."""
        with open(os.path.join(self.path, "token"), "a+b") as file:
            file.write(os.urandom(16 - file.tell()))
            file.seek(0)
            return file.read()

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.release()


def check_private(folder: str) -> None:
    """For a folder that will hold pickles, and whose name others could know beforehand."""
    status = os.lstat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise JobError(f"will not use {folder}, which others can write or read")


@contextmanager
def naming_full_disk(path: str) -> Iterator[None]:
    """A failed write does not say where it went."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
            error.filename = path
        raise


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with naming_full_disk(path):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
