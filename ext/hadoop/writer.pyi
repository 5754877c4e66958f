from typing import IO, final

from fastmr._ext.hadoop.coders import Coder, DefaultCoders
from fastmr._ext.text.writer import BufferedWriter
from fastmr.formats.sequence.header import Header

@final
class SequenceWriter(BufferedWriter):
    def __init__(
        self,
        stream: IO[bytes],
        header: Header,
        key: Coder | None,
        value: Coder | None,
        defaults: DefaultCoders,
    ) -> None: ...
    @property
    def head(self) -> bytes: ...

def mixed_types(role: str, one: str, other: str) -> str: ...
