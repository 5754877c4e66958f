from typing import final

from fastmr._ext.shuffle.records import Sink

class KeyRewriter(Sink):
    def __init__(self, width: int, descending: bool, sink: Sink) -> None: ...

@final
class OrderStage(KeyRewriter):
    def __init__(self, width: int, descending: bool, value_order: int, sink: Sink) -> None: ...

@final
class UnorderStage(KeyRewriter): ...
