"""What a file system is to fastmr, and a place on one."""

import posixpath
from collections.abc import Callable
from typing import IO, Any, Literal, Self

# A stream, such as a pipe, can be read only once.
Kind = Literal["file", "folder", "stream", "broken link"]
SUCCESS = "_SUCCESS"  # in a job's output folder that is whole
ATTEMPTS_PREFIX = ".fastmr-output-"  # of a folder in which a job builds its output


class Location(str):
    """A path on a store. As a string it is what messages show, and holds no credential."""

    store: Store
    path: str

    def __new__(cls, store: Store, path: str) -> Self:
        location = super().__new__(cls, store.root + path)
        location.store, location.path = store, path
        return location

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.store, self.path

    def __truediv__(self, name: str) -> Location:
        return Location(self.store, posixpath.join(self.path, name))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path.rstrip("/"))

    @property
    def parent(self) -> Location:
        return Location(self.store, posixpath.dirname(self.path.rstrip("/")))

    def stat(self) -> Entry | None:
        """What is here now, if anything."""
        return self.store.stat(self)


class Entry(Location):
    """A file or folder, as it was when it was looked at."""

    kind: Kind = "file"
    size = 0
    modified = 0.0  # seconds since 1970
    version: str | None = None  # changes when the file is replaced, where the store tells
    identity: object = None  # of a folder that links may lead to again
    copies = 1
    permission: int | None = None
    owner: str | int | None = None
    group: str | int | None = None


class Store:
    """A file system. Paths are taken literally, never as patterns."""

    root = ""  # what stands before a path in its URL
    is_local = False
    renames = True  # whether a whole folder can be moved in one step

    def stat(self, location: Location) -> Entry | None:
        raise NotImplementedError

    def children(self, folder: Location, wanted: Callable[[str], object] = bool) -> list[Entry]:
        """The entries whose names are `wanted`, in order of name."""
        raise NotImplementedError

    def open(
        self, file: Location, on_read: Callable[[int], None] | None = None, end: int | None = None
    ) -> IO[bytes]:
        """A buffered stream that can seek."""
        raise NotImplementedError

    def upload(self, local: str, target: Location) -> None:
        """Copy a local file here, over any file of that name."""
        raise NotImplementedError

    def make_folder(self, folder: Location) -> None:
        """With its parents. It may exist."""
        raise NotImplementedError

    def move(self, source: Location, target: Location, replace: bool = False) -> None:
        """Where the store `renames`, a taken target is an error, but for a file to `replace`."""
        raise NotImplementedError

    def remove(self, location: Location) -> None:
        """A file, or a folder with all that it holds. It need not exist."""
        raise NotImplementedError
