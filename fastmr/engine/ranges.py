"""Cuts the sorted keys into parts, and parts into ranges of about equal size."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fastmr.engine.plan import Step
from fastmr.engine.spills import Spill

# Among the records of one key: (number of a run, offset in it). () is before them all.
Within = tuple[int, int] | tuple[()]
Cut = tuple[bytes, Within]
Sample = tuple[Cut, int]


class KeyRange(NamedTuple):
    lower: bytes
    upper: bytes | None  # the first key beyond it; None for no end
    size: int  # an estimate, in bytes
    lower_within: Within = ()
    upper_within: Within = ()


def cut_parts(step: Step, spills: Sequence[Spill], range_size: int | None) -> list[list[KeyRange]]:
    """For each part, its ranges of about `range_size` bytes; for None, one each."""
    samples = _samples(step, spills)
    starts: list[Cut] = [(b"", ())]
    if step.partitioner:
        starts += [(part.to_bytes(step.layout.width), ()) for part in range(1, step.reducers)]
    else:
        starts += _even_cuts(samples, step.reducers)
    parts = []
    for start, end, inside in _between(starts, None, samples):
        size = sum(size for _, size in inside)
        cuts = _even_cuts(inside, -(-size // range_size)) if range_size else []
        parts.append([_as_range(*stretch) for stretch in _between([start, *cuts], end, inside)])
    return parts + [[KeyRange(b"", b"", 0)]] * (step.reducers - len(parts))  # if keys are few


def _samples(step: Step, spills: Sequence[Spill]) -> list[Sample]:
    layout, divisible = step.layout, getattr(step.reducer, "may_divide_keys", False)
    sizes = Counter[Cut]()
    for number, spill in enumerate(spills):
        offset, previous = 0, None
        for key, size in spill.samples:
            within: Within = (number, offset) if divisible and key == previous else ()
            sizes[layout.between_keys(key), within] += size
            offset, previous = offset + size, key
    return sorted(sizes.items())


def _between(
    starts: list[Cut], end: Cut | None, samples: list[Sample]
) -> list[tuple[Cut, Cut | None, list[Sample]]]:
    edges = [bisect_left(samples, (start, 0)) for start in starts]
    groups = [samples[low:high] for low, high in pairwise([*edges, len(samples)])]
    return list(zip(starts, [*starts[1:], end], groups, strict=True))


def _as_range(start: Cut, end: Cut | None, samples: list[Sample]) -> KeyRange:
    upper, upper_within = end or (None, ())
    return KeyRange(start[0], upper, sum(size for _, size in samples), start[1], upper_within)


def _even_cuts(samples: list[Sample], pieces: int) -> list[Cut]:
    """Up to `pieces` - 1 of them. After a heavy key, the rest is shared out afresh."""
    cuts: list[Cut] = []
    left, filled = sum(size for _, size in samples), 0
    for cut, size in samples:
        if filled and len(cuts) < pieces - 1 and filled + size / 2 > left / (pieces - len(cuts)):
            cuts.append(cut)
            left, filled = left - filled, 0
        filled += size
    return cuts
