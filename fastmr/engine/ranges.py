"""Cuts the sorted keys into parts, and parts into ranges of about equal size."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fastmr.engine.plan import Step
from fastmr.engine.spills import Spill

Sample = tuple[bytes, int]


class KeyRange(NamedTuple):
    lower: bytes
    upper: bytes | None  # the first key beyond it; None for no end
    size: int  # an estimate, in bytes


def cut_parts(step: Step, spills: Sequence[Spill], range_size: int | None) -> list[list[KeyRange]]:
    """For each part, its ranges of about `range_size` bytes; for None, one each."""
    layout = step.layout
    sizes = Counter[bytes]()
    for spill in spills:
        for key, size in spill.samples:
            sizes[layout.between_keys(key)] += size
    samples = sorted(sizes.items())
    if step.partitioner:
        starts = [part.to_bytes(layout.width) for part in range(1, step.reducers)]
    else:
        starts = _even_cuts(samples, step.reducers)
    parts = _between([b"", *starts], None, samples)
    parts += [(KeyRange(b"", b"", 0), [])] * (step.reducers - len(parts))  # too few keys
    ranges = []
    for part, inside in parts:
        cuts = _even_cuts(inside, -(-part.size // range_size)) if range_size else []
        ranges.append([piece for piece, _ in _between([part.lower, *cuts], part.upper, inside)])
    return ranges


def _between(
    starts: list[bytes], end: bytes | None, samples: list[Sample]
) -> list[tuple[KeyRange, list[Sample]]]:
    edges = [bisect_left(samples, (start, 0)) for start in starts]
    groups = [samples[low:high] for low, high in pairwise([*edges, len(samples)])]
    return [
        (KeyRange(lower, upper, sum(size for _, size in group)), group)
        for lower, upper, group in zip(starts, [*starts[1:], end], groups, strict=True)
    ]


def _even_cuts(samples: list[Sample], pieces: int) -> list[bytes]:
    """Up to `pieces` - 1 keys. After a heavy key, the rest is shared out afresh."""
    cuts: list[bytes] = []
    left, filled = sum(size for _, size in samples), 0
    for key, size in samples:
        if filled and len(cuts) < pieces - 1 and filled + size / 2 > left / (pieces - len(cuts)):
            cuts.append(key)
            left, filled = left - filled, 0
        filled += size
    return cuts
