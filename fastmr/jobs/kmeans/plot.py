"""Draws the clusters and the convergence curve."""

import os
from typing import Any

import numpy as np

from fastmr.errors import UsageError, missing_extra
from fastmr.jobs.kmeans.lloyd import Fit
from fastmr.jobs.kmeans.passes import Labels
from fastmr.jobs.kmeans.precision import Floats

try:
    from matplotlib import colormaps
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError:
    raise missing_extra("plot", "a plot") from None

_MOST_NUMBERED = 30  # centroids


def check_format(path: str | os.PathLike[str]) -> None:
    if os.path.splitext(path)[1][1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(f"the plot's name should end in .png, .svg or .pdf: {os.fspath(path)}")


def draw(path: str | os.PathLike[str], points: Floats, labels: Labels, fit: Fit) -> None:
    check_format(path)
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    clusters, curve = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_clusters(clusters, points, labels, fit)
    _draw_curve(curve, fit)
    for axes in (clusters, curve):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _flatten(points: Floats, labels: Labels, centroids: Floats) -> tuple[Floats, Floats, list[str]]:
    """The points and the centroids in two dimensions, and the names of those."""
    if points.shape[1] == 1:
        numbers = np.arange(len(centroids))
        return np.c_[points, labels], np.c_[centroids, numbers], ["coordinate 1", "cluster"]
    if points.shape[1] == 2:
        return points, centroids, ["coordinate 1", "coordinate 2"]
    both = np.vstack([points, centroids]) - points.mean(axis=0)
    _, spreads, directions = np.linalg.svd(both, full_matrices=False)
    parts = spreads**2 / ((spreads**2).sum() or 1)
    names = [f"principal component {n + 1} ({parts[n]:.0%} of the variance)" for n in range(2)]
    flat = both @ directions[:2].T
    return flat[: len(points)], flat[len(points) :], names


def _draw_clusters(axes: Any, points: Floats, labels: Labels, fit: Fit) -> None:
    k, count, width = len(fit.centroids), int(fit.sizes.sum()), points.shape[1]
    points, centroids, (across, up) = _flatten(points, labels, fit.centroids)
    colours = colormaps["tab10"](labels % 10) if k <= 10 else colormaps["tab20"](labels % 20)
    size = min(max(12_000 / len(points), 4), 40)
    axes.scatter(*points.T, c=colours, s=size, linewidths=0, alpha=0.8, rasterized=True)
    if k <= _MOST_NUMBERED:
        disc = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "alpha": 0.85}
        axes.scatter(*centroids.T, s=0)  # so that the axes include them
        for number, place in enumerate(centroids):
            axes.text(*place, str(number), ha="center", va="center", size=8, bbox=disc)
    else:
        axes.scatter(*centroids.T, c="black", marker="+", s=20, linewidths=0.8)
    if width == 1:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    shown = f" ({len(points):,} shown)" if len(points) < count else ""
    axes.set(title=f"{k:,} clusters of {count:,} points{shown}", xlabel=across, ylabel=up)


def _draw_curve(axes: Any, fit: Fit) -> None:
    moves = [each.move for each in fit.rounds]
    axes.plot(range(1, len(moves) + 1), moves, marker="o", markersize=3, clip_on=False)
    if any(moves):  # logarithmic, but with a place for the final zero
        least = 10 ** np.floor(np.log10(min(move for move in moves if move)))
        axes.set_yscale("symlog", linthresh=least, linscale=0.5)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(alpha=0.3)
    state = "Converged" if fit.converged else "Stopped"
    title = f"{state} in round {len(moves):,}, inertia {fit.inertia:.6g}"
    axes.set(title=title, xlabel="round", ylabel="longest move of a centroid")
