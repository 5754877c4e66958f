"""Tells a regression from noise."""

from statistics import median
from typing import NamedTuple

from fastmr.bench.report import Measurement

# Start-up and the sampling of memory vary by about this much, however small the job.
_NOISE_SECONDS = 0.02
_NOISE_BYTES = 16e6


class Change(NamedTuple):
    quantity: str
    ratio: float  # of the medians, new over old
    is_regression: bool

    def __str__(self) -> str:
        return f"{self.quantity} {self.ratio - 1:+.0%}" + " REGRESSION" * self.is_regression


def changes(old: Measurement, new: Measurement, tolerance: float) -> list[Change]:
    """A regression is worse by over `tolerance` in the median, and in every single run."""

    def change(quantity: str, before: list[float], after: list[float], noise: float) -> Change:
        allowed = median(before) + max(tolerance * median(before), noise)
        is_regression = median(after) > allowed and min(after) > max(before)
        return Change(quantity, median(after) / median(before), is_regression)

    return [
        change("time", old.seconds, new.seconds, _NOISE_SECONDS),
        change("memory", old.peak_memory, new.peak_memory, _NOISE_BYTES),
    ]
