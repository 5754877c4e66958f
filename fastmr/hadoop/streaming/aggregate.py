"""`-reducer aggregate`: each key names the function to apply to its values."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

from fastmr.hadoop.java import java_double

Values = Iterable[bytes]


def _histogram(values: Values) -> str:
    """How many items there are; and the min, median, max, mean and deviation of their counts."""
    totals = Counter[bytes]()
    for value in values:
        item, tab, count = value.rpartition(b"\t")
        totals[item if tab else value] += int(count) if tab else 1
    counts = sorted(totals.values())
    mean, squares = sum(counts) / len(counts), 0.0
    for each in counts:  # rounded at each step, as in Hadoop
        squares += (each - mean) * (each - mean)
    whole = len(counts), counts[0], counts[len(counts) // 2], counts[-1]
    deviation = math.sqrt(squares / len(counts))
    return "\t".join([*map(str, whole), java_double(mean), java_double(deviation)])


# Not a dict, which could change: then the engine would keep each part on one core.
_FUNCTIONS: tuple[tuple[bytes, Callable[[Values], object]], ...] = (
    (b"LongValueSum", lambda values: sum(map(int, values))),
    (b"LongValueMax", lambda values: max(map(int, values))),
    (b"LongValueMin", lambda values: min(map(int, values))),
    (b"DoubleValueSum", lambda values: java_double(math.fsum(map(float, values)))),
    (b"StringValueMax", max),
    (b"StringValueMin", min),
    (b"UniqValueCount", lambda values: len(set(values))),
    (b"ValueHistogram", _histogram),
)


def aggregate(key: bytes, values: Values) -> tuple[bytes, object]:
    wanted, colon, name = key.partition(b":")
    for known, function in _FUNCTIONS:
        if colon and known == wanted:
            return name, function(values)
    choices = b", ".join(known for known, _ in _FUNCTIONS).decode()
    raise ValueError(f"expected FUNCTION:id, with one of {choices}")
