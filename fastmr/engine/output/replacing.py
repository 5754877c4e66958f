"""When a job may take the place of what is at its output path."""

from collections.abc import Callable, Collection
from fnmatch import fnmatchcase

from fastmr.errors import OutputExistsError
from fastmr.formats.storage.base import SUCCESS

_NUMBER = "[0-9]" * 5
# The names that jobs write, here or in Hadoop, less their extensions.
_NUMBERED = (f"part-{_NUMBER}", f"*-[mr]-{_NUMBER}", f"*-[mr]-{_NUMBER}[0-9]")
_KMEANS_FILES = ("result.txt", "labels.txt")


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
    written = _job_files(names)
    for name, is_file in sorted(names.items()):
        if not (SUCCESS in names and is_file and name in written):
            reason = "which no job wrote" if SUCCESS in names else f"and no {SUCCESS} from a job"
            raise OutputExistsError(f"will not overwrite {path}: it holds {name}, {reason}")


def holds_input(path: str, input: str) -> OutputExistsError:
    return OutputExistsError(f"will not overwrite {path}: it holds the input {input}")


def _job_files(names: Collection[str]) -> set[str]:
    """One job's parts and named outputs all have the same extensions."""
    stems = {name: name.partition(".")[0] for name in sorted(names)}
    numbered = [
        n for n, stem in stems.items() if any(fnmatchcase(stem, each) for each in _NUMBERED)
    ]
    first = next((name for name in numbered if name.startswith("part-")), min(numbered, default=""))
    alike = {name for name in numbered if name.partition(".")[2] == first.partition(".")[2]}
    written = {SUCCESS, *(alike or _KMEANS_FILES)}
    return written | {f".{name}.crc" for name in written}  # Hadoop's checksums
