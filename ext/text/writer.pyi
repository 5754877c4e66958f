from typing import IO, final

from fastmr._ext.shuffle.records import Sink

class BufferedWriter(Sink):
    def __init__(self, stream: IO[bytes]) -> None: ...

@final
class TextWriter(BufferedWriter):
    def __init__(self, stream: IO[bytes], separator: bytes) -> None: ...
