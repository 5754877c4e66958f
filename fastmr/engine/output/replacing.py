"""When a job may take the place of what is at its output path."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from fastmr.errors import OutputExistsError

SUCCESS = "_SUCCESS"
_NUMBER = "[0-9]" * 5
# The names that jobs write, here or in Hadoop, less their extensions.
_JOB_FILES = (SUCCESS, f"part-{_NUMBER}", f"*-[mr]-{_NUMBER}", f"*-[mr]-{_NUMBER}[0-9]")
_JOB_FILE_NAMES = {"result.txt", "labels.txt"}


def check_replaceable(
    path: str, overwrite: bool, is_folder: bool, content: Callable[[], dict[str, bool]]
) -> None:
    """For a path that exists. `content` gives its names, and whether each is a plain file."""
    if not overwrite:
        raise OutputExistsError(
            f"the output {path} already exists; remove it, or ask to overwrite it"
        )
    if not is_folder:
        raise OutputExistsError(f"will not overwrite {path}, which is not a job's folder")
    names = content()
    for name, is_file in sorted(names.items()):
        if not (SUCCESS in names and is_file and is_job_file(name)):
            reason = "which no job wrote" if SUCCESS in names else f"and no {SUCCESS} from a job"
            raise OutputExistsError(f"will not overwrite {path}: it holds {name}, {reason}")


def holds_input(path: str, input: str) -> OutputExistsError:
    return OutputExistsError(f"will not overwrite {path}: it holds the input {input}")


def is_job_file(name: str) -> bool:
    if name.startswith(".") and name.endswith(".crc"):  # Hadoop's checksums
        name = name[1:-4]
    stem, *extensions = name.split(".")
    copied = any(end.lower() in ("bak", "old", "orig", "backup") for end in extensions)
    return name in _JOB_FILE_NAMES or (
        not copied and any(fnmatchcase(stem, pattern) for pattern in _JOB_FILES)
    )
