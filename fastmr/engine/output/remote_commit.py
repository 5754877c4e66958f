"""An output folder on a remote store, which has `_SUCCESS` only when it is whole."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from fastmr.engine.output.claims import Claim, are_dead
from fastmr.engine.output.replacing import check_replaceable, holds_input
from fastmr.engine.scratch import unique_name
from fastmr.errors import JobError, OutputExistsError
from fastmr.formats.storage import Entry, Location, version
from fastmr.formats.storage.base import ATTEMPTS_PREFIX, SUCCESS
from fastmr.formats.storage.remote import PARALLEL_REQUESTS

_CLAIM_PREFIX = ".fastmr-commit-"


def remote_folder(
    path: Location, overwrite: bool, inputs: Iterable[str], scratch: str
) -> RemoteFolder:
    kind = _RenamedFolder if path.store.renames else _CopiedFolder
    return kind(path, overwrite, inputs, scratch)


def _for_each(names: Iterable[str], request: Callable[[str], None]) -> None:
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        list(pool.map(request, names))


class RemoteFolder:
    """Tasks upload to `attempts`, and `files` says which of those are wanted, under what name.

    What the driver writes to the local folder `staging` is uploaded too.
    """

    def __init__(
        self, path: Location, overwrite: bool, inputs: Iterable[str], scratch: str
    ) -> None:
        self.path, self._store, self._overwrite = path, path.store, overwrite
        self.files: dict[str, Location] = {}
        self.staging = os.path.join(scratch, unique_name("staging-"))
        os.mkdir(self.staging)
        self._empty = f"{self.staging}-empty"
        with open(self._empty, "x"):
            pass
        self.attempts = self._home() / unique_name(ATTEMPTS_PREFIX)
        self._recover()
        if self._replaced_files():
            self._check_holds_none_of(inputs)
        self._touch(self.attempts / "started")  # a store that refuses us does so before the work

    def _recover(self) -> None:
        """From a commit that was cut short."""

    def _home(self) -> Location:
        raise NotImplementedError

    def _publish(self) -> None:
        raise NotImplementedError

    def _touch(self, file: Location) -> None:
        self._store.upload(self._empty, file)

    def _content(self) -> list[Entry]:
        """Less what jobs keep there while they work."""
        entries, own = self._store.children(self.path), (ATTEMPTS_PREFIX, _CLAIM_PREFIX)
        return [entry for entry in entries if not entry.name.startswith(own)]

    def _replaced_files(self) -> list[Entry]:
        """Those of an earlier output, if this one may replace it."""
        if (existing := self.path.stat()) is None:
            return []
        is_folder = existing.kind == "folder"
        entries = self._content() if is_folder else []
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
        _for_each(self.files, lambda name: self._store.move(self.files[name], whole / name))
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
    """Built inside the output, and moved up file by file once the old files are all set aside.

    `_SUCCESS` leaves first and comes last. The attempts' folder says how far a commit got, so
    that this job or a later one can undo it.
    """

    _must_undo = False  # then the claim and the attempts stay, for a later job

    def _home(self) -> Location:
        return self.path

    def _claims(self) -> list[Entry]:
        existing = self.path.stat()
        entries = self._store.children(existing) if existing and existing.kind == "folder" else []
        return [entry for entry in entries if entry.name.startswith(_CLAIM_PREFIX)]

    def _recover(self) -> None:
        if self._claims():
            with self._alone():
                pass

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Claim the folder, and undo the commits of dead jobs."""
        own = self.path / self.attempts.name.replace(ATTEMPTS_PREFIX, _CLAIM_PREFIX)
        try:
            with Claim(own, f"{self.staging}-claim") as self._claim:
                others = [claim for claim in self._claims() if claim.name != own.name]
                if not are_dead(others):
                    raise OutputExistsError(f"another job is committing its output to {self.path}")
                for claim in others:
                    self._undo(self.path / claim.name.replace(_CLAIM_PREFIX, ATTEMPTS_PREFIX))
                    self._store.remove(claim)
                yield
        finally:
            if not self._must_undo:
                with suppress(JobError):
                    self._store.remove(own)

    def _publish(self) -> None:
        with self._alone():
            old = [entry.name for entry in self._replaced_files()]
            self._must_undo = True
            try:
                self._replace(old)
            except BaseException as error:
                try:
                    self._undo(self.attempts)
                except JobError:
                    state = f"{self.path} is unfinished; the next job that writes there restores it"
                    raise JobError(f"{error}\n{state}") from None
                self._must_undo = False
                raise
            self._must_undo = False

    def _replace(self, old: list[str]) -> None:
        aside = self.attempts / "previous"
        for names in _success_apart(old):
            self._move({name: self.path / name for name in names}, aside)
        self._touch(self.attempts / "cleared")
        self._move(self.files, self.path)
        self._claim.check()
        self._touch(self.path / SUCCESS)

    def _undo(self, attempts: Location) -> None:
        """It may be cut short itself, and done again."""
        content = {entry.name: entry.kind == "file" for entry in self._content()}
        if SUCCESS not in content:
            if (attempts / "cleared").stat():  # so the parts here are the new ones
                check_replaceable(self.path, True, True, lambda: content | {SUCCESS: True})
                _for_each(content, self._remove)
                self._store.remove(attempts / "cleared")
            aside = attempts / "previous"
            old = [entry.name for entry in self._store.children(aside)]
            for names in reversed(_success_apart(old)):
                self._move({name: aside / name for name in names}, self.path)
        self._claim.check()
        self._store.remove(attempts)

    def _move(self, files: dict[str, Location], folder: Location) -> None:
        def move(name: str) -> None:
            self._claim.check()
            self._store.move(files[name], folder / name)

        _for_each(files, move)

    def _remove(self, name: str) -> None:
        self._claim.check()
        self._store.remove(self.path / name)

    def close(self) -> None:
        if not self._must_undo:
            super().close()


def _success_apart(names: list[str]) -> tuple[list[str], list[str]]:
    return [name for name in names if name == SUCCESS], [name for name in names if name != SUCCESS]
