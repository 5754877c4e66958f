"""An output folder that appears whole or not at all."""

import errno
import os
from collections.abc import Iterable

from fastmr._ext.base.system import exchange
from fastmr.engine.output.replacing import check_replaceable, holds_input
from fastmr.engine.scratch import TemporaryFolder, sync, unique_name
from fastmr.formats.storage.base import ATTEMPTS_PREFIX, SUCCESS


class StagedFolder:
    """Files are written to `staging`, beside the output, and `commit` renames it into place."""

    def __init__(self, path: str, overwrite: bool, inputs: Iterable[str]) -> None:
        self.path, self._overwrite = path, overwrite
        self._target = os.path.realpath(path)
        self._check_replaceable()
        if overwrite and os.path.exists(self._target):
            self._check_holds_none_of(inputs)
        self._folder = TemporaryFolder(os.path.dirname(self._target), ATTEMPTS_PREFIX)
        self.staging = os.path.join(self._folder.path, "output")
        self.attempts = os.path.join(self._folder.path, "attempts")  # on the same file system
        os.mkdir(self.staging)
        os.mkdir(self.attempts)

    def _check_replaceable(self) -> None:
        def content() -> dict[str, bool]:
            entries = os.scandir(self._target)
            return {entry.name: entry.is_file(follow_symlinks=False) for entry in entries}

        if os.path.lexists(self._target):
            check_replaceable(self.path, self._overwrite, os.path.isdir(self._target), content)

    def _check_holds_none_of(self, inputs: Iterable[str]) -> None:
        for path in inputs:
            if os.path.realpath(path).startswith(self._target + os.sep):
                raise holds_input(self.path, path)

    def commit(self) -> None:
        for entry in os.scandir(self.staging):
            sync(entry.path)
        with open(os.path.join(self.staging, SUCCESS), "x"):
            pass
        sync(self.staging)
        self._check_replaceable()  # again, as the job may have taken hours
        try:
            os.rename(self.staging, self._target)  # refuses a folder that is not empty
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
                raise
            self._check_replaceable()
            self._replace()
        sync(os.path.dirname(self._target))

    def _replace(self) -> None:
        try:
            exchange(self.staging, self._target)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
                raise
            # No atomic swap here (NFS): the old output stays in sight until the new is in place.
            aside = unique_name(f"{self._target}.replaced-")
            os.rename(self._target, aside)
            try:
                os.rename(self.staging, self._target)
            finally:
                os.rename(aside, self._target if os.path.exists(self.staging) else self.staging)

    def close(self) -> None:
        """Remove all that was not committed, and an output that was replaced."""
        self._folder.remove()
