"""Text in encodings whose bytes cannot be cut into lines as they are, such as UTF-16."""

import codecs
import errno
import io
from functools import cache
from typing import IO, Any

# Stands for bytes that did not decode. It is not valid in UTF-8 either, so the line reader
# reports it, with the right line.
codecs.register_error("fastmr.mark", lambda error: ("\ud800", error.end))


@cache
def keeps_ascii(encoding: str) -> bool:
    """Whether every ASCII byte, wherever it stands, may be read as that character."""
    if encoding.startswith(("iso2022", "utf-7", "hz")):  # these switch modes with ASCII bytes
        return False
    ascii = bytes(range(128))
    return ascii.decode(encoding, "replace") == ascii.decode()


def as_utf8(stream: IO[bytes], encoding: str, errors: str) -> IO[bytes]:
    errors = "fastmr.mark" if errors == "strict" else errors
    return io.BufferedReader(_Recoder(io.TextIOWrapper(stream, encoding, errors, newline="")))


class _Recoder(io.RawIOBase):
    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._text.read(len(buffer) // 4).encode("utf-8", "surrogatepass")
        except UnicodeError as error:  # bad bytes are marked instead, so this is the missing BOM
            message = f"{error}; name the byte order too, as in utf-16-le"
            raise OSError(errno.EILSEQ, message) from None
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._text.close()
        super().close()
