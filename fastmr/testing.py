"""Unit tests for jobs: small lists in, a list out, all in the caller's process."""

import math
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any, Unpack

import numpy as np

from fastmr._ext.serial.values import dump_value
from fastmr.driver import run_steps
from fastmr.engine.options import RunOptions, settle_options
from fastmr.engine.plan import Step
from fastmr.errors import UsageError, brief
from fastmr.formats.memory import Records
from fastmr.job import Job
from fastmr.result import Result

Pair = tuple[Any, Any]
Sample = Iterable[str] | Iterable[Pair] | Mapping[Any, Any]

_TASK_COUNTS = (1, 2, 3, 7, 64)


class Outcome(list[Pair]):
    """A job's (key, value) pairs, with their types and in the order of its output."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.counters: Counter[str] = result.counters
        self._result = result

    def named(self, name: str) -> list[Pair]:
        """The pairs that were written to a named output."""
        return list(self._result.named(name))


def run(job: Job, sample: Sample, **options: Unpack[RunOptions]) -> Outcome:
    """Run a job on the real engine but in this process, where mocks and breakpoints work.

    `sample` is a list of lines, which the job's input format reads as a UTF-8 file, or else
    (key, value) pairs or a dict, which go to the mapper as they are. The result is a list of
    pairs, which also has `counters` and `named(name)`. `options` are those of `Job.run`.
    """
    with _as_input(sample) as (input, _):
        return _run(job.steps, input, options)


def check_combiner(
    job: Job, sample: Sample, *, tolerance: float = 1e-9, **options: Unpack[RunOptions]
) -> None:
    """Raise AssertionError if the job's combiners change its result on `sample`.

    The job runs with and without them, on the whole sample and on ever smaller splits of it, as
    a combiner may get any stretch of a key's values. Floats may differ by the relative
    `tolerance`. A combiner that is meant to filter does change the result, and fails this check.
    """
    plain = [step._replace(combiner=None) for step in job.steps]
    with _as_input(sample) as (input, size):
        for tasks in _TASK_COUNTS:
            options["split_size"] = size // tasks + 1
            expected, found = _run(plain, input, options), _run(job.steps, input, options)
            for wanted, got in zip_longest(expected, found):
                if not _same(wanted, got, tolerance):
                    raise AssertionError(
                        f"the combiner changes the result: {_show(got)} with it, {_show(wanted)} "
                        f"without it (split_size={options['split_size']})"
                    )


def _run(steps: Sequence[Step], input: str | Records, options: RunOptions) -> Outcome:
    settled = settle_options({"executor": "inline", "workers": 1, **options})
    return Outcome(run_steps(steps, input, None, settled))


@contextmanager
def _as_input(sample: Sample) -> Iterator[tuple[str | Records, int]]:
    """The sample as an input, and its size in bytes."""
    if isinstance(sample, str | bytes | os.PathLike):
        raise UsageError(f"the sample should be a list of lines or of pairs, not {brief(sample)}")
    items: list[Any] = list(sample.items() if isinstance(sample, Mapping) else sample)
    if not all(isinstance(item, str) for item in items):
        records = Records(items)
        yield records, records.file().size
        return
    with tempfile.TemporaryDirectory(prefix="fastmr-testing-") as folder:
        path = os.path.join(folder, "sample")
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(line.removesuffix("\n") + "\n" for line in items)
        yield path, os.path.getsize(path)


def _show(pair: Pair | None) -> str:
    return brief(pair) if pair else "no more records"


def _same(left: Any, right: Any, tolerance: float) -> bool:
    """Equal but for rounding, since a combiner adds floats in another order."""
    if dump_value(left) == dump_value(right):
        return True
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=tolerance)
    if type(left) is not type(right):
        return False
    if isinstance(left, np.ndarray):
        return _same(left.tolist(), right.tolist(), tolerance)
    if isinstance(left, list | tuple):
        return len(left) == len(right) and all(
            _same(*both, tolerance) for both in zip(left, right, strict=True)
        )
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(
            _same(left[key], right[key], tolerance) for key in left
        )
    state = getattr(left, "__dict__", None)
    return bool(state and _same(state, vars(right), tolerance)) or bool(left == right)
