"""What an input or output format is, and the split that it reads."""

import copy
from collections.abc import Callable, Iterable
from typing import IO, Any, ClassVar, Protocol, Self

from fastmr._ext.shuffle.records import Sink
from fastmr.errors import RecordError
from fastmr.formats import compression, storage


class Split:
    """The bytes from `start` to `end` of a file of `size` bytes: one mapper's share of it."""

    stamp: tuple[float, str | None] | None = None  # see storage.check_unchanged
    # Set by the task that reads the split.
    on_read: Callable[[int], None] | None = None
    on_reject: Callable[[RecordError], None] | None = None
    # Set by a reader that can say which line it is on.
    reader: Any = None

    def __init__(self, path: str, size: int, name: str | None = None, layout: Any = None) -> None:
        self.path = path
        self.name = name or path  # for messages
        self.compressed = compression.codec_of(path) is not None
        self.start, self.end, self.size = 0, size, size
        self.layout = layout  # what the format settled about the file before it was cut
        self.notes: dict[str, None] = {}  # an ordered set, which the file's pieces share

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"reader": None}

    def __repr__(self) -> str:
        whole = self.end - self.start == self.size
        return self.name if whole else f"{self.name} (bytes {self.start:,} to {self.end:,})"

    def open(self) -> IO[bytes]:
        """The whole file from its start, decompressed if its extension says so."""
        stream = storage.open_input(self.path, self.on_read, self.end)
        codec = self.compressed and compression.codec_of(self.path)
        return codec.reader(stream, self.name) if codec else stream

    def cut(self, size: int) -> list[Self]:
        """Even pieces of at most `size` bytes. A compressed file stays whole."""
        if self.compressed or self.size <= size:
            return [self]
        count = -(-self.size // size)
        edges = [self.size * index // count for index in range(count + 1)]
        return [self.between(edges[index], edges[index + 1]) for index in range(count)]

    def between(self, start: int, end: int) -> Self:
        piece = copy.copy(self)
        piece.start, piece.end = start, end
        return piece

    def whole(self) -> Self:
        return self.between(0, self.size)

    def note(self, text: str) -> None:
        """Tell the user something about how the file was read, such as a skipped header."""
        self.notes[text] = None

    @property
    def may_reject(self) -> bool:
        return self.on_reject is not None

    def reject(self, line: int, reason: str) -> None:
        """Report a bad record. This returns only if `max_bad_records` lets it be skipped."""
        error = RecordError(self.name, line, reason)
        if self.on_reject is None:
            raise error from None
        self.on_reject(error)

    def current_line(self, record_number: int) -> int:
        """The line being read, or failing that the record's number within the split."""
        try:
            return int(self.reader.current_line()) if self.reader else record_number
        except ReferenceError:  # the format read ahead, and has let its reader go
            return record_number


class InputFormat:
    """Turns files into (key, value) records."""

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        """Pieces of about `size` bytes that can be read apart. By default, the whole file."""
        return [file]

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        raise NotImplementedError(f"{type(self).__name__} must define read(split)")


class RecordWriter(Protocol):
    def write(self, key: Any, value: Any) -> None: ...

    def close(self) -> None:
        """Finish the file. The stream is closed by the engine."""


class OutputFormat:
    """Turns records into the bytes of a part file."""

    # Whether pieces that separate writers made can be joined into one valid file, which lets
    # several workers compute one part.
    concatenates: ClassVar[bool] = False
    extension = ""
    codec: compression.Codec | None = None  # applied to the whole stream by the engine

    def __init_subclass__(cls) -> None:
        if "writer" in vars(cls) and "concatenates" not in vars(cls):
            cls.concatenates = False  # the parent's promise was about the parent's writer

    def for_run(self, token: bytes) -> Self:
        """The format that one run uses. `token` is 16 random bytes, which a resumed run keeps."""
        return self

    def part_name(self, kind: str, number: int) -> str:
        """Without extensions. `kind` is "m" for a map-only job, and otherwise "r"."""
        return f"part-{kind}-{number:05}"

    def writer(self, stream: IO[bytes]) -> RecordWriter | Sink:
        raise NotImplementedError(f"{type(self).__name__} must define writer(stream)")

    def input_format(self) -> InputFormat | None:
        """The format that reads these files back, if there is one."""
        return None
