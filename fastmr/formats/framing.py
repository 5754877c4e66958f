"""Hadoop's own framing of Snappy and LZ4.

A block is its plain size, then chunks until that size is reached. A chunk is its stored size,
then the library's raw format. Sizes are 32-bit and big-endian.
"""

from typing import Any

import cramjam

_BLOCK_BYTES = 128 << 10  # stored, it must fit the 256 KiB buffer of Hadoop's reader
_MAX_CHUNK_BYTES = 64 << 20
_MAX_RATIO = 256  # neither format can shrink data further
_FOREIGN_MAGIC = {b"\x04\x22\x4d\x18": "lz4 command", b"\xff\x06\x00\x00": "Snappy stream format"}


def _sized(data: Any) -> bytes:
    return len(data).to_bytes(4)


class BlockCompressor:
    """No data gives no bytes, as Hadoop would take an empty block for the end of the file."""

    def __init__(self, name: str) -> None:
        self._name = name

    def compress(self, data: Any, /) -> bytes:
        pieces: list[Any] = []
        with memoryview(data) as view:
            for start in range(0, len(view), _BLOCK_BYTES):
                with view[start : start + _BLOCK_BYTES] as plain:
                    if self._name == "snappy":
                        chunk = cramjam.snappy.compress_raw(plain)
                    else:
                        chunk = cramjam.lz4.compress_block(plain, store_size=False)
                    pieces += [_sized(plain), _sized(chunk), chunk]
        return b"".join(pieces)

    def flush(self) -> bytes:
        return b""


class BlockDecompressor:
    """Decodes one block, with the interface of `bz2.BZ2Decompressor`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._input = bytearray()
        self._plain = memoryview(b"")  # decoded, and not yet handed out
        self._due: int | None = None  # plain bytes of the block that are still to be decoded

    @property
    def eof(self) -> bool:
        return self._due == 0 and not self._plain

    @property
    def needs_input(self) -> bool:
        return not (self._plain or self.eof or self._chunk_end())

    @property
    def unused_data(self) -> bytes:
        return bytes(self._input)

    def decompress(self, data: bytes, max_length: int) -> bytes:
        self._input += data
        if self._due is None and len(self._input) >= 4:
            if maker := _FOREIGN_MAGIC.get(bytes(self._input[:4])):
                raise ValueError(
                    f"it has the framing of the {maker}, not Hadoop's; unpack it first"
                )
            self._due = int.from_bytes(self._input[:4])
            del self._input[:4]
        if self._due and (size := int.from_bytes(self._input[:4])) > _MAX_CHUNK_BYTES:
            raise ValueError(f"a chunk claims to have {size:,} bytes")
        if not self._plain and self._due and (end := self._chunk_end()):
            self._plain = self._decode(bytes(self._input[4:end]), self._due)
            self._due -= len(self._plain)
            del self._input[:end]
        plain, self._plain = self._plain[:max_length], self._plain[max_length:]
        return bytes(plain)

    def _chunk_end(self) -> int:
        """0 until the next chunk is all there."""
        if not self._due or len(self._input) < 4:
            return 0
        size = int.from_bytes(self._input[:4])
        return 4 + size if len(self._input) >= 4 + size else 0

    def _decode(self, chunk: bytes, due: int) -> memoryview:
        room = bytearray(min(due, _MAX_RATIO * len(chunk), _MAX_CHUNK_BYTES))
        if self._name == "snappy":
            size = cramjam.snappy.decompress_raw_into(chunk, room)
        else:
            size = cramjam.lz4.decompress_block_into(chunk, room, output_len=len(room))
        return memoryview(room)[:size]
