"""Hadoop's SequenceFiles, in and out."""

import copy
import functools
import os
import weakref
from collections.abc import Iterable, Mapping
from typing import IO, Any, Literal, Self

from fastmr._ext.hadoop.reader import SequenceReader
from fastmr._ext.hadoop.writer import SequenceWriter, mixed_types
from fastmr._ext.serial.datastream import Writable
from fastmr.errors import FastmrError, JobError, UsageError
from fastmr.formats import storage
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.compression import codec_named
from fastmr.formats.sequence.header import SYNC_BYTES, Header, parse_header, take_header
from fastmr.writable import (
    DEFAULT_CODERS,
    NullWritable,
    check_class,
    coder_finder,
    coder_for,
    named_classes,
)


def read_header(path: str | os.PathLike[str], conf: Mapping[str, Any] | None = None) -> Header:
    """A file's classes, codec and `metadata`."""
    file = storage.locate(path, conf or {})
    with storage.open_input(file) as stream:
        return take_header(stream, file)


class SequenceFileInputFormat(InputFormat):
    """Keys and values as plain Python values, or as instances of your own Writables.

    Those are found by their `java_class`. Where two have the same, list the one meant in `classes`.
    """

    def __init__(self, classes: Iterable[type[Writable]] = ()) -> None:
        self.classes = [check_class(cls) for cls in classes]

    def __getstate__(self) -> dict[str, Any]:
        """Takes the user's classes along, as a worker may not have them."""
        own = [cls for cls in named_classes() if cls.__module__ != NullWritable.__module__]
        return vars(self) | {"classes": own + self.classes}

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        return file.cut(size)

    def read(self, split: Split) -> SequenceReader:
        reader = self._open(split)
        before = split.between(0, split.start)
        reader.records_before = functools.cache(lambda: split.start and self._open(before).count())
        split.reader = weakref.proxy(reader)
        return reader

    def _open(self, split: Split) -> SequenceReader:
        # Some writers name the file after the codec inside it, so the extension proves nothing.
        stream = storage.open_input(split.path, split.on_read, split.end)
        header = take_header(stream, split.name)
        find = coder_finder(self.classes)
        try:
            key, value = find(header.key_class), find(header.value_class)
        except FastmrError as error:
            raise JobError(f"{split.name}: {error}") from None
        return SequenceReader(split, stream, header, key, value)


class SequenceFileOutputFormat(OutputFormat):
    """A type that is not given is that of the records, which must then all have the same."""

    concatenates = True

    def __init__(
        self,
        key_type: type[Writable] | None = None,
        value_type: type[Writable] | None = None,
        compression: str | None = None,
        compression_type: Literal["block", "record"] = "block",
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        self.key_type, self.value_type = (
            cls and check_class(cls) for cls in (key_type, value_type)
        )
        for cls in filter(None, (key_type, value_type)):
            coder_for(cls)  # refuses an array without a type of item
        codec = codec_named(compression) if compression else None
        if codec and not codec.java_class:
            raise UsageError(f"Hadoop has no {codec.name} codec for SequenceFiles")
        if (unit := str(compression_type).lower()) not in ("block", "record"):
            raise UsageError(f'compression_type is "block" or "record", not {compression_type!r}')
        metadata = dict(metadata or {})
        if not all(isinstance(text, str) for pair in metadata.items() for text in pair):
            raise UsageError("the names and values of metadata should be strings")
        unknown, has_blocks = str(NullWritable.java_class), bool(codec) and unit == "block"
        self._header = Header(unknown, unknown, codec, has_blocks, metadata, os.urandom(SYNC_BYTES))

    def for_run(self, token: bytes) -> Self:
        """Each run has its own sync bytes, as its records may hold an earlier run's files."""
        own = copy.copy(self)
        own._header = self._header._replace(sync=token)
        return own

    def writer(self, stream: IO[bytes]) -> SequenceWriter:
        key, value = (coder_for(cls) if cls else None for cls in (self.key_type, self.value_type))
        return SequenceWriter(stream, self._header, key, value, DEFAULT_CODERS)

    def explain_heads(self, one: bytes, other: bytes) -> str:
        """Why two tasks wrote different headers."""
        first, second = parse_header(one), parse_header(other)
        if first.key_class != second.key_class:
            return mixed_types("key", first.key_class, second.key_class)
        return mixed_types("value", first.value_class, second.value_class)

    def input_format(self) -> InputFormat:
        return SequenceFileInputFormat(filter(None, (self.key_type, self.value_type)))
