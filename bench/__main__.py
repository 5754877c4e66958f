"""Runs fastmr and its peers in turns, checks that they agree, and prints a table of ratios."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from bench.goals import Goal, all_goals, command_line
from fastmr.bench.workloads import files_in


def inputs_for(goal: Goal, data: Path, scale: float) -> list[str]:
    folder = data / f"{goal.workload.name}-{scale:g}"
    if not folder.exists():
        unfinished = folder.with_name(folder.name + ".new")
        shutil.rmtree(unfinished, ignore_errors=True)
        goal.workload.write_inputs(str(unfinished), scale)
        unfinished.rename(folder)
    return files_in(str(folder))


def measure(goal: Goal, inputs: list[str], turns: int, data: Path) -> dict:
    """After the first turn, only the peers that came near the fastest stay in."""
    sides = {"fastmr": goal.ours or command_line(goal.workload), **goal.peers}
    seconds = {name: [] for name in sides}
    for turn in range(turns):
        with tempfile.TemporaryDirectory(dir=data) as folder:
            outputs = {name: f"{folder}/{number}" for number, name in enumerate(sides)}
            for name, side in sides.items():
                seconds[name].append(side(inputs, outputs[name]))
            for name in goal.peers if turn == 0 else ():
                if not goal.agree(outputs["fastmr"], outputs[name]):
                    raise SystemExit(f"{goal.name}: fastmr and {name} disagree")
        near = 1.3 * min(min(seconds[name]) for name in goal.peers)
        sides = {n: side for n, side in sides.items() if n == "fastmr" or min(seconds[n]) <= near}
    best = min(sides.keys() - {"fastmr"}, key=lambda name: median(seconds[name]))
    ratios = [theirs / ours for theirs, ours in zip(seconds[best], seconds["fastmr"], strict=True)]
    return {"goal": goal.ratio, "ratio": median(ratios), "peer": best, "seconds": seconds}


def row(name: str, result: dict) -> str:
    times = {side: median(seconds) for side, seconds in result["seconds"].items()}
    ours = times.pop("fastmr")
    peers = ", ".join(f"{side} {times[side]:.3g}" for side in sorted(times, key=times.get))
    verdict = "" if result["ratio"] >= result["goal"] else ", missed"
    ratios = f"{result['ratio']:.2f}x | {result['goal']:.3g}x{verdict}"
    return f"| `{name}` | {ours:.3g} | {peers} | {ratios} |"


def main() -> None:
    goals = all_goals()
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("goals", nargs="*", metavar="GOAL", help=", ".join(goals))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of the inputs")
    parser.add_argument("--data", type=Path, default="build/bench", help="where inputs are kept")
    parser.add_argument("--json", type=Path, help="also write every timing to this file")
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    print("| Work | fastmr (s) | Peers (s) | Ratio | Goal |\n| --- | --- | --- | --- | --- |")
    results = {}
    for name in options.goals or goals:
        inputs = inputs_for(goals[name], options.data.resolve(), options.scale)
        results[name] = measure(goals[name], inputs, options.turns, options.data.resolve())
        print(row(name, results[name]), flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
