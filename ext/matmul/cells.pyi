from fastmr._ext.shuffle.records import Sink

class CellSink(Sink):
    @property
    def is_float(self) -> bool: ...
    @property
    def written(self) -> int: ...
