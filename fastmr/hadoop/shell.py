"""The operations of `fastmr fs`, alike on every store."""

import shutil
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any

from fastmr.errors import InputNotFoundError, JobError, OutputExistsError
from fastmr.formats.storage import Entry, Location, locate
from fastmr.formats.storage.copying import CHUNK_BYTES, copy_tree, write_file
from fastmr.formats.storage.listing import find, is_visible, walk


class Shell:
    """Paths lie on the default file system of `settings`; those named `local` do not."""

    def __init__(self, settings: Mapping[str, Any], stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self._settings, self._stdin, self._stdout = settings, stdin, stdout

    def _locate(self, path: str, local: bool = False) -> Location:
        return locate(path, {} if local and "://" not in path else self._settings)

    def _find(self, patterns: Sequence[str], local: bool = False) -> list[Entry]:
        """Each pattern must match, so that a slip of the hand stops the command at once."""
        entries = []
        for pattern in (self._locate(pattern, local) for pattern in patterns):
            if not (matches := find(pattern, lambda name: not name.startswith("."))):
                raise InputNotFoundError(f"{pattern}: no such file or folder")
            entries += matches
        return entries

    def _files(self, patterns: Sequence[str]) -> list[Entry]:
        entries = self._find(patterns)
        for folder in (entry for entry in entries if entry.kind == "folder"):
            raise JobError(f"{folder} is a folder; its parts are {folder / 'part-*'}")
        return entries

    def _say(self, line: str) -> None:
        self._stdout.write(line.encode(errors="surrogateescape") + b"\n")

    def mkdir(self, paths: Sequence[str], parents: bool) -> None:
        for folder in map(self._locate, paths):
            existing = folder.stat()
            if existing and not (parents and existing.kind == "folder"):
                raise OutputExistsError(f"{folder} already exists")
            if not parents:
                _check_parent(folder, "; -p makes it")
            folder.store.make_folder(folder)

    def put(self, paths: Sequence[str], force: bool) -> None:
        *sources, target = paths if paths[1:] else (*paths, ".")
        if sources == ["-"]:
            file = _free(self._locate(target), force)
            write_file(file, lambda copy: shutil.copyfileobj(self._stdin, copy, CHUNK_BYTES))
        else:
            _copy(self._find(sources, local=True), self._locate(target), target, force)

    def get(self, paths: Sequence[str], force: bool) -> None:
        *sources, target = paths if paths[1:] else (*paths, ".")
        _copy(self._find(sources), self._locate(target, local=True), target, force)

    def getmerge(self, paths: Sequence[str], newlines: bool, force: bool) -> None:
        *sources, target = paths
        files = [
            file
            for entry in self._find(sources)
            for file in _content(entry, is_visible)
            if file.kind == "file"
        ]

        def merge(merged: IO[bytes]) -> None:
            for file in files:
                _pour(file, merged)
                merged.write(b"\n" if newlines else b"")

        write_file(_free(self._locate(target, local=True), force), merge)

    def cat(self, paths: Sequence[str]) -> None:
        for file in self._files(paths):
            _pour(file, self._stdout)

    def text(self, paths: Sequence[str]) -> None:
        from fastmr.hadoop.decoding import write_as_text

        for file in self._files(paths):
            write_as_text(file, self._stdout)

    def ls(
        self, paths: Sequence[str], recursive: bool, itself: bool, human: bool, bare: bool
    ) -> None:
        for found in self._find(paths or ["."]):
            entries = [found]
            if found.kind == "folder" and not itself:
                entries = list(walk(found))[1:] if recursive else _content(found)
                if entries and not (recursive or bare):
                    self._say(f"Found {len(entries)} items")
            rows = [_details(entry, human) for entry in entries]
            for entry, details in zip(entries, _aligned(rows), strict=True):
                self._say(self._shown(entry) if bare else f"{details} {self._shown(entry)}")

    def du(self, paths: Sequence[str], summary: bool, human: bool) -> None:
        found = self._find(paths or ["."])
        entries = found if summary else [each for entry in found for each in _content(entry)]
        sizes = [[_size(sum(file.size for file in walk(entry)), human)] for entry in entries]
        for entry, size in zip(entries, _aligned(sizes), strict=True):
            self._say(f"{size}  {self._shown(entry)}")

    def rm(self, paths: Sequence[str], recursive: bool, force: bool) -> None:
        entries = []
        for path in paths:
            try:
                entries += self._find([path])
            except InputNotFoundError:
                if not force:
                    raise
            if path.rstrip("/").rpartition("/")[2] in (".", ".."):
                raise JobError("will not remove . or ..; name the folder")
        for entry in entries:
            if not entry.path.strip("/"):
                raise JobError(f"will not remove {entry}, the root of a file system")
            if entry.kind == "folder" and not recursive:
                raise JobError(f"{entry} is a folder; -r removes it with all that it holds")
        for entry in entries:
            entry.store.remove(entry)
            self._say(f"Deleted {self._shown(entry)}")

    def _shown(self, entry: Entry) -> str:
        """As it could be typed again."""
        default = self._locate("/").store
        if entry.store.root == default.root:
            return entry.path
        return f"file://{entry.path}" if entry.store.is_local else entry


def _content(entry: Entry, wanted: Callable[[str], object] = bool) -> list[Entry]:
    return entry.store.children(entry, wanted) if entry.kind == "folder" else [entry]


def _pour(file: Entry, stream: IO[bytes]) -> None:
    with file.store.open(file) as content:
        shutil.copyfileobj(content, stream, CHUNK_BYTES)


def _check_parent(location: Location, advice: str = "") -> None:
    """Where a store does not rename, a folder is only a prefix of names."""
    if location.store.renames and location.parent.path and not location.parent.stat():
        raise InputNotFoundError(f"there is no folder {location.parent}{advice}")


def _free(target: Location, force: bool, kind: str = "file") -> Location:
    if existing := target.stat():
        if existing.kind != kind:
            raise OutputExistsError(f"{target} already exists, and is not a {kind}")
        if not force:
            raise OutputExistsError(f"{target} already exists; -f replaces it")
    _check_parent(target)
    return target


def _copy(sources: list[Entry], target: Location, typed: str, force: bool) -> None:
    existing = target.stat()
    into = existing.kind == "folder" if existing else typed.rpartition("/")[2] in ("", ".")
    if len(sources) > 1 and not into:
        raise JobError(f"{target} should be a folder, to take several files")
    copies: dict[Location, Entry] = {}
    for source in sources:
        copy = target / source.name if into and source.name not in (".", "..") else target
        if copies.setdefault(copy, source) != source:
            raise JobError(f"both {copies[copy]} and {source} would become {copy}")
        _free(copy, force, "folder" if source.kind == "folder" else "file")
    for copy, source in copies.items():
        copy_tree(source, copy)


def _size(size: int, human: bool) -> str:
    power = min((size.bit_length() - 1) // 10, 5) if human and size else 0
    return f"{size / 1024**power:.1f} {' KMGTP'[power]}" if power else str(size)


def _details(entry: Entry, human: bool) -> list[str]:
    is_folder = entry.kind == "folder"
    permission = (0o777 if is_folder else 0o666) if entry.permission is None else entry.permission
    return [
        stat.filemode(permission | (stat.S_IFDIR if is_folder else stat.S_IFREG)),
        "  -" if is_folder else f"{entry.copies:3}",
        *("-" if name is None else str(name) for name in (entry.owner, entry.group)),
        _size(entry.size, human).rjust(10),
        time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.modified)),
    ]


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (" ".join(map(str.rjust, row, widths, strict=True)) for row in rows)
