"""Draws a report: throughput and peak memory, beside an earlier report's if there is one."""

from pathlib import Path
from statistics import median
from typing import Any

from fastmr.bench.report import Report
from fastmr.errors import missing_extra

try:
    from matplotlib.figure import Figure
except ModuleNotFoundError:
    raise missing_extra("plot", "a plot") from None

BLUE, GREY = "#2b6cb0", "#b4bcc6"
_PANELS = {"throughput": "Throughput (MB/s of input)", "peak_memory": "Peak memory (MB)"}


def draw(path: Path, report: Report, earlier: Report | None = None) -> None:
    names = list(report.workloads)
    series = [("now", report, BLUE), *([("before", earlier, GREY)] if earlier else [])]
    height = 0.76 / len(series)
    figure = Figure(figsize=(10, 1.6 + len(names) * (0.2 + 0.12 * len(series))), layout="tight")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (quantity, title) in zip(panels, _PANELS.items(), strict=True):
        for number, (label, source, colour) in enumerate(series):
            shift = (number - (len(series) - 1) / 2) * height
            rows = {
                row + shift: [value / 1e6 for value in getattr(source.workloads[name], quantity)]
                for row, name in enumerate(names)
                if name in source.workloads
            }
            _draw_bars(axes, rows, height=height, color=colour, label=label)
        axes.set_xlabel(title)
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    if earlier:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="upper right", frameon=False)
    figure.suptitle(str(report.host), fontsize=10)
    figure.savefig(path, dpi=110)


def _draw_bars(axes: Any, rows: dict[float, list[float]], **style: Any) -> None:
    """A bar to each median, with a whisker from the least sample to the greatest."""
    medians = [median(samples) for samples in rows.values()]
    whiskers = [
        [abs(end(samples) - median(samples)) for samples in rows.values()] for end in (min, max)
    ]
    bars = axes.barh(list(rows), medians, xerr=whiskers, error_kw={"linewidth": 1}, **style)
    labels = [f"{value:,.0f}" if value >= 10 else f"{value:.2g}" for value in medians]
    axes.bar_label(bars, labels, padding=3, fontsize=8)
