from collections.abc import Callable
from typing import final

from fastmr._ext.shuffle.records import Sink
from fastmr.conf import Conf
from fastmr.engine.tasks import TaskId

class Context(Sink):
    path: str | None
    task: TaskId
    open_named: Callable[[str], Sink] | None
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
    def write_many(self, keys: object, values: object) -> None: ...
    def write_to(self, name: str, key: object, value: object) -> None: ...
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
