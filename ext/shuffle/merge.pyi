from collections.abc import Iterable
from os import PathLike

from fastmr._ext.shuffle.records import Sink

def merge_runs(
    paths: Iterable[str | PathLike[str]], sink: Sink, lower: bytes = b"", upper: bytes | None = None
) -> int: ...
