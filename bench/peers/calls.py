"""Times a call within one process."""

import time
from statistics import median

_SECONDS = 0.3


def warm_timing(call):
    """The median seconds of the calls after the first, and the last one's result."""
    call()
    seconds = []
    while sum(seconds) < _SECONDS:
        result = None  # so that freeing it is not timed
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result
