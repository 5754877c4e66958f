from typing import final

class Sink:
    def close(self) -> None: ...

@final
class Batch:
    def __new__(cls, sink: Sink) -> Batch: ...
