"""The start of a SequenceFile, which says how to read the rest."""

from collections.abc import Mapping
from typing import IO, NamedTuple

from fastmr._ext.serial.datastream import DataInput, DataOutput
from fastmr.errors import JobError
from fastmr.formats.compression import Codec, codec_named

MAGIC = b"SEQ"
SYNC_BYTES = 16
MAX_HEADER_BYTES = 16 << 20
VERSION = 6
_FIRST_READ_BYTES = 256


class Header(NamedTuple):
    key_class: str
    value_class: str
    codec: Codec | None
    has_blocks: bool  # if not, a codec compresses each value by itself
    metadata: Mapping[str, str]
    sync: bytes
    size: int = 0  # in the file that it was read from

    @property
    def mark(self) -> bytes:
        """What stands between records here and there, so that a reader can start at any place."""
        return b"\xff\xff\xff\xff" + self.sync

    def __bytes__(self) -> bytes:
        out = DataOutput()
        out.write(MAGIC + bytes([VERSION]))
        out.write_text(self.key_class)
        out.write_text(self.value_class)
        out.write_boolean(self.codec is not None)
        out.write_boolean(self.has_blocks)
        if self.codec and self.codec.java_class:
            out.write_text(self.codec.java_class)
        out.write_int(len(self.metadata))
        for name in sorted(self.metadata):
            out.write_text(name)
            out.write_text(self.metadata[name])
        out.write(self.sync)
        return bytes(out)


def parse_header(data: bytes) -> Header:
    """EOFError if `data` holds only a part of it, and ValueError if it is none."""
    if not MAGIC.startswith(data[:3]):
        raise ValueError("this is not a SequenceFile: it does not start with SEQ")
    source = DataInput(data)
    if (version := source.read(4)[3]) != VERSION:
        raise ValueError(f"this SequenceFile has version {version}, and only {VERSION} is read")
    key_class, value_class = source.read_text(), source.read_text()
    is_compressed, has_blocks = flags = source.read(2)
    if flags not in (b"\0\0", b"\1\0", b"\1\1"):
        raise ValueError("the header of this SequenceFile is damaged")
    codec = codec_named(source.read_text()) if is_compressed else None
    metadata = {source.read_text(): source.read_text() for _ in range(source.read_int())}
    sync = source.read(SYNC_BYTES)
    size = len(data) - source.remaining
    return Header(key_class, value_class, codec, bool(has_blocks), metadata, sync, size)


def take_header(stream: IO[bytes], name: str) -> Header:
    """Leaves the stream just after it."""
    data = b""
    while len(data) < MAX_HEADER_BYTES and (more := stream.read(len(data) + _FIRST_READ_BYTES)):
        data += more
        try:
            header = parse_header(data)
        except EOFError:
            continue
        except ValueError as error:
            raise JobError(f"{name}: {error}") from None
        stream.seek(header.size)
        return header
    fault = "is cut off or damaged in its header" if data else "is empty, without even a header"
    raise JobError(f"{name}: this SequenceFile {fault}")
