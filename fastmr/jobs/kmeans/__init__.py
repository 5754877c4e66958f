"""K-means, as an iterative job on blocks. docs/kmeans.md has the details."""

import math
import numbers
from typing import Any, Literal, Unpack

import numpy as np

from fastmr.blocks.loading import Loader, Reading
from fastmr.blocks.reading import Columns, check_order
from fastmr.driver import AnyOutput, Output
from fastmr.engine.options import RunOptions, settle_options, whole_number
from fastmr.engine.run import Run
from fastmr.errors import InputNotFoundError, JobError, UsageError
from fastmr.formats.text import TextOutputFormat
from fastmr.jobs.kmeans import seeding
from fastmr.jobs.kmeans.labels import all_labels, label_lines
from fastmr.jobs.kmeans.lloyd import lloyd
from fastmr.jobs.kmeans.passes import Aim, deal_out
from fastmr.jobs.kmeans.precision import survey
from fastmr.jobs.kmeans.result import KMeansResult, sample_for_plot

__all__ = ["SEEDINGS", "KMeansResult", "kmeans"]

SEEDINGS = ("k-means++", "random")
_LABELS_NAME = "labels.txt"


def kmeans(
    points: Any,
    k: int | None = None,
    *,
    init: Any = "k-means++",
    max_iter: int = 300,
    threshold: float = 0,
    seed: int = 0,
    restarts: int = 1,
    labels: bool | Literal["file"] = True,
    output: AnyOutput = None,
    result_name: str = "result.txt",
    columns: Columns = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    **options: Unpack[RunOptions],
) -> KMeansResult:
    """Cluster `points`, an array or any job input, by Lloyd's algorithm as float64 computes it.

    `init` is "k-means++", "random", or the first centroids as an array or a file. The rounds end
    once no centroid moves more than `threshold`. Of several `restarts`, the best is kept.
    """
    is_seeded = isinstance(init, str) and init in SEEDINGS
    k = _check_counts(k, restarts, is_seeded)
    max_iter, seed = whole_number(max_iter, "max_iter", 0), whole_number(seed, "seed", 0)
    if not (isinstance(threshold, numbers.Real) and 0 <= float(threshold) < math.inf):
        raise UsageError(f"threshold should be a distance from 0 up, not {threshold!r}")
    if "/" in result_name or result_name[:1] in ("", ".", "_") or result_name == _LABELS_NAME:
        raise UsageError(f"{result_name!r} cannot be the name of the result in the output folder")
    reading = Reading(columns, separator, decimal, encoding, errors)
    with Run(settle_options(options), output) as run:
        loader = Loader(run, points)
        given = None if is_seeded else _find_start(run, init)
        loader.start_trusted()
        sources = loader.sources + (given.sources if given else [])
        target = Output(run, output, TextOutputFormat(), sources)
        table = loader.load(reading, run.options.limit)
        count, width = table.shape
        start = seeding.read(given, reading, k, width) if given and count else None
        check_order("init", given.names if given else (), loader.names)
        k = k or (1 if start is None else len(start))
        if k > count:
            raise JobError(f"k is {k:,}, but there are only {count:,} points")

        blocks = deal_out(run, table, k)
        precision, best = survey(blocks, start), None
        for restart in range(restarts):
            if is_seeded:
                random = np.random.default_rng([seed, restart])
                start = seeding.choose(init, blocks, k, random, precision)
            assert start is not None
            fit = lloyd(blocks, start, precision, max_iter, threshold)
            best = fit if best is None or fit.inertia < best.inertia else best
        assert best is not None

        aim = Aim(best.centroids, precision)
        if empty := np.count_nonzero(best.sizes == 0):
            run.notes[f"{empty:,} of the {k:,} clusters have no points"] = None
        rows = (",".join(map(repr, row.tolist())) for row in best.centroids)
        target.write_file(result_name, (f"{row}\n".encode() for row in rows))
        if labels and target.path:
            target.write_file(_LABELS_NAME, label_lines(blocks, aim))
        kept = all_labels(run, blocks, aim) if labels and labels != "file" else None
        sample = sample_for_plot(blocks)
        target.finish()
        run.keeps_scratch = False
        return KMeansResult(run, target, loader, best, kept, sample, reading)


def _find_start(run: Run, init: Any) -> Loader:
    try:
        return Loader(run, init)
    except InputNotFoundError as error:
        raise InputNotFoundError(f"init is not {' or '.join(SEEDINGS)}, and {error}") from None


def _check_counts(k: int | None, restarts: int, is_seeded: bool) -> int | None:
    if whole_number(restarts, "restarts", 1) > 1 and not is_seeded:
        raise UsageError("restarts would all be alike, as the first centroids are given")
    if k is None:
        if is_seeded:
            raise UsageError("k, the number of clusters, is missing")
        return None
    if whole_number(k, "k", 1) > seeding.MAX_CLUSTERS:
        raise UsageError(f"k may be at most {seeding.MAX_CLUSTERS:,}")
    return int(k)
