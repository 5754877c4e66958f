"""An output folder on a remote store, which has `_SUCCESS` only when it is whole."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from fastmr.engine.output.replacing import SUCCESS, check_replaceable, holds_input
from fastmr.engine.scratch import unique_name
from fastmr.errors import JobError
from fastmr.formats.storage import Entry, Location, version
from fastmr.formats.storage.remote import PARALLEL_REQUESTS

_ATTEMPTS, _CLAIM = ".fastmr-output-", ".fastmr-commit-"


def remote_folder(
    path: Location, overwrite: bool, inputs: Iterable[str], scratch: str
) -> "RemoteFolder":
    kind = _RenamedFolder if path.store.renames else _CopiedFolder
    return kind(path, overwrite, inputs, scratch)


class RemoteFolder:
    """Tasks upload to `attempts`, and `files` says which of those are wanted, under what name.

    What the driver writes to the local folder `staging` is uploaded too.
    """

    def __init__(
        self, path: Location, overwrite: bool, inputs: Iterable[str], scratch: str
    ) -> None:
        self.path, self._store, self._overwrite = path, path.store, overwrite
        if self._replaced_files():
            self._check_holds_none_of(inputs)
        self.files: dict[str, Location] = {}
        self.staging = os.path.join(scratch, unique_name("staging-"))
        os.mkdir(self.staging)
        self._empty = f"{self.staging}-empty"
        with open(self._empty, "x"):
            pass
        self.attempts = self._home() / unique_name(_ATTEMPTS)
        self._touch(self.attempts / "started")  # a store that refuses us does so before the work

    def _home(self) -> Location:
        raise NotImplementedError

    def _publish(self) -> None:
        raise NotImplementedError

    def _touch(self, file: Location) -> None:
        self._store.upload(self._empty, file)

    def _replaced_files(self, own: str = "") -> list[Entry]:
        """Those of an earlier output, if this one may replace it."""
        if (existing := self.path.stat()) is None:
            return []
        is_folder, entries = existing.kind == "folder", []
        if is_folder:
            entries = self._store.children(
                existing, lambda name: name != own and not name.startswith(_ATTEMPTS)
            )
        if entries or not is_folder or self._store.renames:  # elsewhere, folders are mere names
            names = {entry.name: entry.kind == "file" for entry in entries}
            check_replaceable(self.path, self._overwrite, is_folder, lambda: names)
        return entries

    def _check_holds_none_of(self, inputs: Iterable[str]) -> None:
        """A server has many names, so the files themselves are compared."""
        for file in inputs:
            if (
                isinstance(file, Location)
                and file.parent.path == self.path.path
                and version(file.parent / file.name) == version(self.path / file.name)
            ):
                raise holds_input(self.path, file)

    def commit(self) -> None:
        for name in os.listdir(self.staging):
            self.files[name] = self.attempts / name
            self._store.upload(os.path.join(self.staging, name), self.files[name])
        self._publish()

    def _move_files(self, folder: Location) -> None:
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            targets = [folder / name for name in self.files]
            list(pool.map(self._store.move, self.files.values(), targets))

    def close(self) -> None:
        """Remove all that was not committed. What is left, if that fails, is hidden."""
        with suppress(JobError):
            self._store.remove(self.attempts)


class _RenamedFolder(RemoteFolder):
    """Built beside the output, and renamed into place."""

    def _home(self) -> Location:
        return self.path.parent

    def _publish(self) -> None:
        whole = self.attempts / "output"
        self._touch(whole / SUCCESS)
        self._move_files(whole)
        self._replaced_files()  # again, as the job may have taken hours
        if not (self._overwrite and self.path.stat()):
            self._store.move(whole, self.path)
            return
        # The old output stays in sight until the new one is in place.
        aside = self.path.parent / unique_name(f"{self.path.name}.replaced-")
        self._store.move(self.path, aside)
        try:
            self._store.move(whole, self.path)
        except BaseException:
            self._store.move(aside, self.path)
            raise
        self._store.remove(aside)


class _CopiedFolder(RemoteFolder):
    """Built inside the output, and moved up file by file; `_SUCCESS` goes first, returns last."""

    _keeps_attempts = False

    def _home(self) -> Location:
        return self.path

    def _publish(self) -> None:
        # Of two jobs that commit at once, at least one sees the other's claim, and gives up.
        claim = self.path / unique_name(_CLAIM)
        self._touch(claim)
        try:
            self._replace(self._replaced_files(own=claim.name))
        finally:
            with suppress(JobError):
                self._store.remove(claim)

    def _replace(self, old: list[Entry]) -> None:
        try:
            self._store.remove(self.path / SUCCESS)
            self._move_files(self.path)
            for entry in old:
                if entry.name not in self.files:
                    self._store.remove(entry)
            self._touch(self.path / SUCCESS)
        except BaseException as error:
            self._keeps_attempts = bool(old)  # the old output is gone in part, so lose no more
            for name in () if old else (SUCCESS, *self.files):
                self._store.remove(self.path / name)
            if old and isinstance(error, JobError):
                state = f"{self.path} is replaced in part, and has no {SUCCESS}"
                raise JobError(f"{error}\n{state}; the rest is in {self.attempts}") from None
            raise

    def close(self) -> None:
        if not self._keeps_attempts:
            super().close()
