"""What k-means gives back."""

import os
from typing import Any, Unpack

import numpy as np

from fastmr.blocks.loading import Loader, Reading
from fastmr.blocks.reading import check_order
from fastmr.blocks.rounds import BlockSet
from fastmr.driver import Output
from fastmr.engine.options import RunOptions, settle_options
from fastmr.engine.plan import Source
from fastmr.engine.run import Run
from fastmr.errors import JobError, UsageError
from fastmr.formats.memory import Records
from fastmr.jobs.kmeans.labels import all_labels
from fastmr.jobs.kmeans.lloyd import Fit
from fastmr.jobs.kmeans.passes import Aim, Labels, deal_out
from fastmr.jobs.kmeans.precision import Floats, survey
from fastmr.result import Result

_PLOT_POINTS, _PLOT_NUMBERS = 10_000, 1 << 18


def sample_for_plot(blocks: BlockSet) -> Floats:
    count, width = blocks.shape
    size = min(_PLOT_POINTS, _PLOT_NUMBERS // width + 2)
    if count <= size:
        return blocks.take(np.arange(count))
    # Multiples of the golden ratio spread evenly, and miss any period that the input has.
    places = np.arange(size) * (5**0.5 - 1) / 2 % 1 * count
    return blocks.take(places.astype(np.int64))


class KMeansResult(Result):
    """As a job's result, it has the records (cluster number, centroid).

    `labels`, `sizes` and `inertia` are for the final `centroids`. `rounds` has each round's
    sizes, and the farthest that a centroid moved in it.
    """

    def __init__(
        self,
        run: Run,
        output: Output,
        loader: Loader,
        fit: Fit,
        labels: Labels | None,
        sample: Floats,
        reading: Reading,
    ) -> None:
        super().__init__(run, output.destination, output.path, [loader.counters])
        self.centroids, self.sizes, self.inertia, self.rounds, self.converged = fit
        self.iterations = len(fit.rounds)
        self._labels, self._sample, self._reading = labels, sample, reading
        self._names = loader.names

    def __repr__(self) -> str:
        return f"<k-means of {len(self.centroids):,} clusters, inertia {self.inertia:.6g}>"

    @property
    def labels(self) -> Labels:
        if self._labels is None:
            raise UsageError("this run did not collect its labels; predict(points) gives them")
        return self._labels

    def source(self) -> Source:
        records = Records(enumerate(map(tuple, self.centroids.tolist())))
        return Source([records.file()], records)

    def predict(self, points: Any, **options: Unpack[RunOptions]) -> Labels:
        """The nearest centroid of each point. `points` are read as those of the fit were."""
        return self._predict(points, self._reading, options)

    def _predict(self, points: Any, reading: Reading, options: RunOptions) -> Labels:
        with Run(settle_options(options)) as run:
            loader = Loader(run, points)
            loader.start_trusted()
            if reading.needs_names and not (loader.sources or hasattr(points, "columns")):
                reading = Reading()  # a plain array has the chosen columns and no others
            blocks = deal_out(run, loader.load(reading, run.options.limit), len(self.centroids))
            (count, width), wanted = blocks.shape, self.centroids.shape[1]
            if not count:
                return np.empty(0, np.int32)
            if width != wanted:
                raise JobError(f"the points have {width} coordinates, and the centroids {wanted}")
            check_order("the input", loader.names, self._names)
            return all_labels(run, blocks, Aim(self.centroids, survey(blocks, self.centroids)))

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw a sample of the points by cluster, and how the rounds converged."""
        from fastmr.jobs.kmeans.plot import draw

        labels = self._predict(self._sample, Reading(), {})
        draw(path, self._sample, labels, Fit(*(getattr(self, name) for name in Fit._fields)))
