"""Temporary folders that do not outlive their job for long, even if it is killed."""

import errno
import fcntl
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from fastmr.errors import JobError

SCRATCH_PREFIX = ".fastmr-scratch-"
_TOKEN_BYTES = 8


def unique_name(prefix: str) -> str:
    return prefix + os.urandom(_TOKEN_BYTES).hex()


class TemporaryFolder:
    """A folder under `parent`, made on first use and removed by `remove()` or with this object.

    Making one sweeps away those of its kind that dead processes left.
    """

    def __init__(self, parent: str, prefix: str) -> None:
        self._parent, self._prefix = parent, prefix
        self._remove: Callable[[], object] = lambda: None

    @cached_property
    def path(self) -> str:
        os.makedirs(self._parent, exist_ok=True)
        sweep(self._parent, self._prefix)
        home = _homes.get(key := (os.getpid(), self._parent, self._prefix))
        if home is None or not os.path.isdir(home.path):
            home = _homes[key] = _Home(os.path.join(self._parent, unique_name(self._prefix)))
        path = os.path.join(home.path, unique_name(""))
        os.mkdir(path, 0o700)
        self._remove = weakref.finalize(self, _remove, path, os.getpid(), home)
        return path

    def remove(self) -> None:
        self._remove()


class _Home:
    """Holds a process's folders under one lock, as results may outnumber file descriptors."""

    def __init__(self, path: str) -> None:
        self.path = path
        weakref.finalize(self, _remove, path, os.getpid())
        weakref.finalize(self, os.close, occupy(path))  # the later one runs first


_homes = weakref.WeakValueDictionary[tuple[int, str, str], _Home]()


def _remove(path: str, owner: int, home: _Home | None = None) -> None:
    """`home` is only kept alive until then."""
    if os.getpid() == owner:  # and not a forked child that is exiting
        shutil.rmtree(path, ignore_errors=True)


def _open_lock(folder: str) -> int:
    """A file, since NFS locks a folder only against this machine."""
    return os.open(os.path.join(folder, "lock"), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def occupy(folder: str, mode: int = fcntl.LOCK_SH) -> int:
    """Make a folder if need be. It is not swept until the descriptor returned is closed."""
    while True:  # another run's sweep may get there between mkdir and flock
        os.makedirs(folder, 0o700, exist_ok=True)
        with suppress(FileNotFoundError), ExitStack() as failure:
            failure.callback(os.close, lock := _open_lock(folder))
            try:
                fcntl.flock(lock, mode)
            except BlockingIOError:
                raise
            except OSError:  # a file system without locks: nothing is swept there
                pass
            if os.fstat(lock).st_nlink:
                failure.pop_all()
                return lock


def sweep(parent: str, prefix: str) -> None:
    """Remove this user's folders that nobody occupies."""
    for name in os.listdir(parent) if os.access(parent, os.R_OK) else []:
        token = name.removeprefix(prefix)
        if token == name or len(token) != 2 * _TOKEN_BYTES or token.strip("0123456789abcdef"):
            continue
        path = os.path.join(parent, name)
        with suppress(OSError):
            if os.lstat(path).st_uid == os.geteuid() and not os.path.islink(path):
                with open(_open_lock(path), "rb", 0) as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path, ignore_errors=True)
                os.rmdir(path)  # NFS keeps a file until it is closed


class KeptFolder:
    """A private folder that a later run with the same `key` finds again, until it is removed."""

    def __init__(self, parent: str, key: str) -> None:
        import hashlib

        digest = hashlib.sha256(f"{os.geteuid()}:{key}".encode(errors="replace")).hexdigest()
        self.path = os.path.join(parent, f".fastmr-resume-{digest[:32]}")
        os.makedirs(self.path, 0o700, exist_ok=True)
        check_private(self.path)
        try:
            lock = occupy(self.path, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise JobError("another run is resuming this job right now") from None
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
        with suppress(OSError):
            os.rmdir(self.path)  # NFS keeps a file until it is closed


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
