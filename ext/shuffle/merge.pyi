from collections.abc import Iterable

from fastmr._ext.shuffle.records import Sink

def merge_runs(
    paths: Iterable[str],
    sink: Sink,
    lower: bytes = b"",
    upper: bytes | None = None,
    lower_within: tuple[int, ...] = (),
    upper_within: tuple[int, ...] = (),
) -> int: ...
