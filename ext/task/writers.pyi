from typing import final

from fastmr._ext.shuffle.records import Sink
from fastmr.formats.base import RecordWriter

@final
class ObjectWriter(Sink):
    def __new__(cls, writer: RecordWriter) -> ObjectWriter: ...
