"""Folders and globs, alike on every store."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from fastmr.errors import InputNotFoundError
from fastmr.formats.storage.base import Entry, Location


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def is_visible(name: str) -> bool:
    return not is_hidden(name)


def list_files(pattern: Location) -> list[Entry]:
    """The files that a path, folder or glob stands for, in sorted order.

    Names that start with `_` or `.` are skipped, unless they are spelled out.
    """
    files: dict[Entry, None] = {}
    matches = find(pattern, is_visible)
    if not matches:
        raise InputNotFoundError(f"no input file matches {pattern}")
    for match in matches:
        for entry in walk(match, is_visible):
            if entry.kind == "broken link":
                raise InputNotFoundError(f"{entry} is a link to nothing")
            # Opening a stray pipe in a folder could block for ever.
            if entry.kind == "file" or (entry.kind == "stream" and entry is match):
                files[entry] = None
    return list(files)


def walk(
    entry: Entry, wanted: Callable[[str], object] = bool, ancestors: tuple[object, ...] = ()
) -> Iterator[Entry]:
    """The entry, and all below it. A link back to a folder above is not followed."""
    if entry.identity is not None and entry.identity in ancestors:
        return
    yield entry
    for child in entry.store.children(entry, wanted) if entry.kind == "folder" else ():
        yield from walk(child, wanted, (*ancestors, entry.identity))


def find(pattern: Location, wanted: Callable[[str], object] = bool) -> list[Entry]:
    """What has this very path, or else what matches it as a glob."""
    if entry := pattern.stat():
        return [entry]
    start = Location(pattern.store, "/" if pattern.path.startswith("/") else "")
    matches = {
        match
        for choice in _expand_braces(pattern.path)
        for match in _match(start, [part for part in choice.split("/") if part], wanted)
        if choice and (match.kind == "folder" or not choice.endswith("/"))
    }
    return sorted(matches, key=lambda match: match.path.split("/"))


def _expand_braces(pattern: str) -> list[str]:
    before, closed, after = pattern.partition("}")
    before, opened, choices = before.rpartition("{")
    if not (opened and closed):
        return [pattern]
    return [one for item in choices.split(",") for one in _expand_braces(before + item + after)]


def _match(at: Location, parts: list[str], wanted: Callable[[str], object]) -> Iterator[Entry]:
    while parts and not any(sign in parts[0] for sign in "*?["):
        at, parts = at / parts[0], parts[1:]
    entry = at if isinstance(at, Entry) else _stat(at)
    if entry and not parts:
        yield entry
    elif entry is not None and entry.kind == "folder":
        part = parts[0].replace("[^", "[!")
        if part == "**":
            found = list(walk(entry, wanted))
        else:
            found = at.store.children(
                at, lambda name: fnmatchcase(name, part) and (is_hidden(part) or wanted(name))
            )
        for child in found:
            yield from _match(child, parts[1:], wanted)


def _stat(location: Location) -> Entry | None:
    if location.path:
        return location.stat()
    here = Entry(location.store, "")  # the working directory, which a relative glob leaves out
    here.kind = "folder"
    return here
