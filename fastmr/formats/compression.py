"""Compressed streams, chosen by file extension. Each library is imported on first use."""

import io
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any, Protocol

from fastmr.errors import JobError, UsageError

_CHUNK_BYTES = 128 << 10
_WHOLE_CHUNK_BYTES = 2 << 20
_HEADER_BYTES = 16 << 10  # ISA-L misreads some gzip headers that reach it in two pieces
_JAVA_PACKAGE = "org.apache.hadoop.io.compress."


class Decompressor(Protocol):
    """Decodes one member; the interface of `bz2.BZ2Decompressor`."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Compressor(Protocol):
    def compress(self, data: Any, /) -> bytes: ...
    def flush(self) -> bytes: ...


class Codec:
    """A stream of members, each of which is compressed by itself."""

    def __init__(
        self,
        name: str,
        extension: str,
        java_name: str | None,
        decompressor: Callable[[], Decompressor],
        compressor: Callable[[], Compressor],
        padding: bytes = b"\0",  # that may follow a member; archivers pad with zeros
    ) -> None:
        self.name, self.extension, self.padding = name, extension, padding
        self.java_class = java_name and _JAVA_PACKAGE + java_name
        self.decompressor, self.compressor = decompressor, compressor

    def __reduce__(self) -> tuple[Any, ...]:
        return codec_named, (self.name,)

    def reader(self, stream: IO[bytes], name: str) -> IO[bytes]:
        """Closing the reader closes `stream`."""
        return io.BufferedReader(_MemberReader(self, stream, name), 4096)

    def writer(self, stream: IO[bytes]) -> IO[bytes]:
        """Closing the writer ends the member, and leaves `stream` open."""
        return io.BufferedWriter(_MemberWriter(self.compressor(), stream), _CHUNK_BYTES)

    def compress(self, data: Any) -> bytes:
        compressor = self.compressor()
        return compressor.compress(data) + compressor.flush()

    def decompress(self, data: bytes, limit: int) -> bytes:
        """Whole members. ValueError if they are damaged, or hold over `limit` bytes."""
        chunks = []
        room = min(16 * len(data) + 4096, _WHOLE_CHUNK_BYTES)  # a library allocates it all up front
        for chunk in self.unpack(io.BytesIO(data).read, room, b"") if data else ():
            if (limit := limit - len(chunk)) < 0:
                raise ValueError(f"its {self.name} data unpacks to more than fastmr's limit")
            chunks.append(chunk)
        return b"".join(chunks)

    def unpack(self, read: Callable[[int], bytes], room: int, padding: bytes) -> Iterator[bytes]:
        """Members one after another, in chunks of up to `room` bytes. ValueError if they are bad.

        The libraries' own file classes take a damaged later member for trailing junk, and stop.
        """
        data = read(_CHUNK_BYTES)
        if not data and self.padding:  # Hadoop's framing has no mark, so there no bytes are whole
            raise ValueError(f"its {self.name} data is cut off")
        while data:
            member = self.decompressor()
            while not member.eof:
                is_dry = not data and member.needs_input and not (data := read(_CHUNK_BYTES))
                try:
                    plain, data = member.decompress(data, room), b""
                except Exception as error:  # each library has its own kind
                    raise ValueError(f"not valid {self.name}: {error}") from None
                if plain:
                    yield plain
                elif is_dry and not member.eof:
                    raise ValueError(f"its {self.name} data is cut off")
            data = member.unused_data.lstrip(padding)
            while len(data) < _HEADER_BYTES and (more := read(_CHUNK_BYTES)):
                data = (data + more).lstrip(padding)


class _MemberReader(io.RawIOBase):
    def __init__(self, codec: Codec, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._chunks = codec.unpack(stream.read, _CHUNK_BYTES, codec.padding)
        self._plain = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            plain = self._plain or memoryview(next(self._chunks, b""))
        except ValueError as error:
            raise JobError(f"{self._name}: {error}") from None
        size = min(len(buffer), len(plain))
        buffer[:size], self._plain = plain[:size], plain[size:]
        return size

    def close(self) -> None:
        self._stream.close()
        super().close()


class _MemberWriter(io.RawIOBase):
    def __init__(self, compressor: Compressor, stream: IO[bytes]) -> None:
        self._compressor, self._stream = compressor, stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._stream.write(self._compressor.compress(data))
        return len(data)

    def close(self) -> None:
        if not self.closed and not self._stream.closed:
            self._stream.write(self._compressor.flush())
        super().close()


def _module(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


def _inflater(container: str) -> Any:
    library = _module("isal.igzip_lib")
    return library.IgzipDecompressor(flag=getattr(library, container))


def _zstd_compressor() -> Any:
    """With a checksum, as the zstd command writes."""
    library = _module("compression.zstd")
    return library.ZstdCompressor(options={library.CompressionParameter.checksum_flag: 1})


def _framed(name: str, java_name: str) -> Codec:
    return Codec(
        name,
        f".{name}",
        java_name,
        lambda: _module("fastmr.formats.framing").BlockDecompressor(name),
        lambda: _module("fastmr.formats.framing").BlockCompressor(name),
        padding=b"",
    )


CODECS = [
    Codec(
        "gzip",
        ".gz",
        "GzipCodec",
        lambda: _inflater("DECOMP_GZIP"),
        lambda: _module("isal.isal_zlib").compressobj(wbits=31),
    ),
    Codec(
        "bzip2",
        ".bz2",
        "BZip2Codec",
        lambda: _module("bz2").BZ2Decompressor(),
        lambda: _module("bz2").BZ2Compressor(),
    ),
    Codec(
        "xz",
        ".xz",
        None,
        lambda: _module("lzma").LZMADecompressor(),
        lambda: _module("lzma").LZMACompressor(preset=1),  # the default takes 94 MB a writer
    ),
    Codec(
        "zstd",
        ".zst",
        "ZStandardCodec",
        lambda: _module("compression.zstd").ZstdDecompressor(),
        _zstd_compressor,
    ),
    Codec(
        "deflate",
        ".deflate",
        "DefaultCodec",
        lambda: _inflater("DECOMP_ZLIB"),
        lambda: _module("isal.isal_zlib").compressobj(),
    ),
    _framed("snappy", "SnappyCodec"),
    _framed("lz4", "Lz4Codec"),
]
_BY_JAVA_CLASS = {codec.java_class: codec for codec in CODECS}
_BY_JAVA_CLASS[f"{_JAVA_PACKAGE}DeflateCodec"] = _BY_JAVA_CLASS[f"{_JAVA_PACKAGE}DefaultCodec"]
_BY_EXTENSION = {end: codec for codec in CODECS for end in (codec.extension, f".{codec.name}")}


def codec_of(path: str) -> Codec | None:
    return _BY_EXTENSION.get(path[path.rfind(".") :].lower())


def codec_named(name: str) -> Codec:
    """By its own name, its extension or its class in Hadoop."""
    if codec := _BY_EXTENSION.get(f".{name.lower()}") or _BY_JAVA_CLASS.get(name.strip()):
        return codec
    names = ", ".join(codec.name for codec in CODECS)
    raise UsageError(f"unknown compression {name!r}; choose from {names}")
