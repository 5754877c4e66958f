"""Results, by the name of their goal, as a Markdown table and as a chart."""

from pathlib import Path
from statistics import median

from fastmr.bench.host import Host

HEADER = "| Work | fastmr (s) | Peers (s) | Ratio | Goal |\n| --- | --- | --- | --- | --- |"
ORANGE = "#dd8a2b"


def is_met(result: dict) -> bool:
    return result["ratio"] >= result["goal"]


def row(name: str, result: dict) -> str:
    times = {side: median(seconds) for side, seconds in result["seconds"].items()}
    ours = times.pop("fastmr")
    peers = ", ".join(f"{side} {times[side]:.3g}" for side in sorted(times, key=times.get))
    verdict = "" if is_met(result) else ", missed"
    goal = f"{result['goal']:.3g}x{verdict}" if result["goal"] else "none"
    ratios = f"{result['ratio']:.2f}x | {goal}"
    return f"| `{name}` | {ours:.3g} | {peers} | {ratios} |"


def conditions(result: dict) -> str:
    host = str(Host(**result["host"])).replace("\n", "; ")
    return f"{host}; inputs at scale {result['scale']:g}."


def markdown(results: dict[str, dict]) -> str:
    rows = [row(name, result) for name, result in results.items()]
    return "\n".join([HEADER, *rows, "", *dict.fromkeys(map(conditions, results.values()))]) + "\n"


def draw(path: Path, results: dict[str, dict]) -> None:
    """The scale is logarithmic and bars start at 1x, so one that loses points left."""
    from fastmr.bench.plot import BLUE, Figure

    figure = Figure(figsize=(7.5, 1 + 0.26 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    ratios, goals = ([result[key] for result in results.values()] for key in ("ratio", "goal"))
    colours = [BLUE if is_met(result) else ORANGE for result in results.values()]
    axes.barh(rows, [ratio - 1 for ratio in ratios], 0.66, left=1, color=colours)
    axes.scatter(goals, rows, 150, "black", "|", label="goal", zorder=3)
    axes.axvline(1, color="grey", linewidth=0.8)
    for place, result in enumerate(results.values()):
        end = 1.04 * max(1, result["ratio"], result["goal"])
        axes.text(end, place, f"{result['ratio']:.3g}x {result['peer']}", va="center", size=8.5)
    axes.set_xscale("log")
    ticks = [0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlim(0.9 * min(1, *ratios, *goals), max(1, *ratios, *goals) ** 1.3 * 1.2)
    axes.set_yticks(rows, list(results), size=9)
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.set_xlabel("The fastest peer's time over fastmr's (orange: short of the goal)", size=9)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
