"""An output folder that appears whole or not at all."""

import errno
import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from fastmr._ext.base.system import exchange
from fastmr.engine.scratch import TemporaryFolder, sync
from fastmr.errors import OutputExistsError

SUCCESS = "_SUCCESS"
_NUMBER = "[0-9]" * 5
# The names that jobs write, here or in Hadoop, less their extensions.
_JOB_FILES = (SUCCESS, f"part-{_NUMBER}", f"*-[mr]-{_NUMBER}", f"*-[mr]-{_NUMBER}[0-9]")
_JOB_FILE_NAMES = {"result.txt", "labels.txt"}


class StagedFolder:
    """Files are written to `staging`, beside the output, and `commit` renames it into place."""

    def __init__(self, path: str, overwrite: bool, inputs: Iterable[str]) -> None:
        self.path, self._overwrite = path, overwrite
        self._target = os.path.realpath(path)
        self._check_replaceable()
        if overwrite and os.path.exists(self._target):
            self._check_holds_none_of(inputs)
        self._folder = TemporaryFolder(os.path.dirname(self._target), ".fastmr-output-")
        self.staging = os.path.join(self._folder.path, "output")
        self.attempts = os.path.join(self._folder.path, "attempts")  # on the same file system
        os.mkdir(self.staging)
        os.mkdir(self.attempts)

    def _check_replaceable(self) -> None:
        if not os.path.lexists(self._target):
            return
        if not self._overwrite:
            raise OutputExistsError(
                f"the output {self.path} already exists; remove it, or ask to overwrite it"
            )
        if not os.path.isdir(self._target):
            raise OutputExistsError(f"will not overwrite {self.path}, which is not a job's folder")
        entries = sorted(os.scandir(self._target), key=lambda entry: entry.name)
        finished = any(entry.name == SUCCESS for entry in entries)
        for entry in entries:
            if not (finished and entry.is_file(follow_symlinks=False) and is_job_file(entry.name)):
                reason = "which no job wrote" if finished else f"and no {SUCCESS} from a job"
                raise OutputExistsError(
                    f"will not overwrite {self.path}: it holds {entry.name}, {reason}"
                )

    def _check_holds_none_of(self, inputs: Iterable[str]) -> None:
        for path in inputs:
            if os.path.realpath(path).startswith(self._target + os.sep):
                raise OutputExistsError(
                    f"will not overwrite {self.path}: it holds the input {path}"
                )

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
            aside = f"{self._target}.replaced"
            os.rename(self._target, aside)
            os.rename(self.staging, self._target)
            os.rename(aside, self.staging)

    def close(self) -> None:
        """Remove all that was not committed, and an output that was replaced."""
        self._folder.remove()


def is_job_file(name: str) -> bool:
    if name.startswith(".") and name.endswith(".crc"):  # Hadoop's checksums
        name = name[1:-4]
    stem, *extensions = name.split(".")
    copied = any(end.lower() in ("bak", "old", "orig", "backup") for end in extensions)
    return name in _JOB_FILE_NAMES or (
        not copied and any(fnmatchcase(stem, pattern) for pattern in _JOB_FILES)
    )
