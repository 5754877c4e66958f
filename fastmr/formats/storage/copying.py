"""Copies between stores. A copy appears under its name only when it is whole."""

import os
import shutil
import tempfile
from collections.abc import Callable
from typing import IO

from fastmr.errors import JobError
from fastmr.formats.storage.base import Entry, Location
from fastmr.formats.storage.listing import walk

CHUNK_BYTES = 1 << 20


def copy_tree(source: Entry, target: Location) -> None:
    """A file, or a folder with all that it holds."""
    for entry in list(walk(source)):  # listed first, as the target may lie inside
        below = entry.path.removeprefix(source.path).lstrip("/")
        if ".." in below.split("/"):  # an object may have any name
            raise JobError(f"will not copy {entry}, which would land outside {target}")
        copy = target / below if below else target
        if entry.kind == "folder":
            copy.store.make_folder(copy)
        elif entry.kind == "file" and entry.store.is_local:
            _publish(entry.path, copy)
        elif entry.kind == "file" or (entry.kind == "stream" and entry is source):
            with entry.store.open(entry) as content:
                write_file(copy, lambda file: shutil.copyfileobj(content, file, CHUNK_BYTES))
        else:
            raise JobError(f"cannot copy {entry}, which is a {entry.kind}")


def write_file(target: Location, fill: Callable[[IO[bytes]], object]) -> None:
    """Make a file of what `fill` writes. One for a remote store first waits in TMPDIR."""
    if not target.store.is_local:
        with tempfile.NamedTemporaryFile(prefix=".fastmr-copy-") as spool:
            fill(spool)
            spool.flush()
            _publish(spool.name, target)
        return

    def write(unfinished: Location) -> None:
        with open(unfinished.path, "xb") as file:
            fill(file)

    _by_rename(write, target)


def _publish(local: str, target: Location) -> None:
    if target.store.renames:
        _by_rename(lambda unfinished: target.store.upload(local, unfinished), target)
    else:
        target.store.upload(local, target)


def _by_rename(write: Callable[[Location], None], target: Location) -> None:
    unfinished = target.parent / f".fastmr-copy-{os.urandom(8).hex()}"
    try:
        write(unfinished)
        target.store.move(unfinished, target, replace=True)
    except BaseException:
        target.store.remove(unfinished)
        raise
