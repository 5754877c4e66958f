from typing import final

from fastmr._ext.shuffle.records import Sink
from fastmr.conf import Conf

class Context(Sink):
    path: str | None
    def __init__(
        self, sink: Sink, conf: Conf, counters: dict[str, int], memory: int, scratch: str
    ) -> None: ...
    @property
    def conf(self) -> Conf: ...
    @property
    def memory(self) -> int: ...
    @property
    def scratch(self) -> str: ...
    @property
    def records_written(self) -> int: ...
    @property
    def bytes_written(self) -> int: ...
    def write(self, key: object, value: object) -> None: ...
    def count(self, name: str, n: int = 1) -> None: ...

@final
class CombinerContext(Context):
    def __init__(
        self,
        sink: Sink,
        conf: Conf,
        counters: dict[str, int],
        memory: int,
        scratch: str,
        width: int,
    ) -> None: ...
