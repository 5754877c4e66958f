"""Runs fastmr and its peers in turns, checks that they agree, and prints a table of ratios."""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path
from statistics import median

from bench import presenting
from bench.goals import Goal, all_goals, command_line
from fastmr.bench.datasets import kept_dataset
from fastmr.bench.host import this_host

TURNS = range(3, 10)
SECONDS_FOR_MORE_TURNS = 15


def inputs_for(goal: Goal, data: Path, scale: float) -> list[str]:
    return kept_dataset(goal.workload, data, scale)


def measure(goal: Goal, inputs: list[str], turns: int | None, data: Path) -> dict:
    """After the first turn, only the peers that came near the fastest stay in.

    Unless `turns` is given, quick goals get more of them.
    """
    sides = {"fastmr": goal.ours or command_line(goal.workload), **goal.peers}
    seconds = {name: [] for name in sides}
    deadline = math.inf
    for turn in range(turns or max(TURNS)):
        if not turns and turn >= min(TURNS) and time.monotonic() > deadline:
            break
        with tempfile.TemporaryDirectory(dir=data) as folder:
            outputs = {name: f"{folder}/{number}" for number, name in enumerate(sides)}
            for name, side in sides.items():
                seconds[name].append(side(inputs, outputs[name]))
            for name in goal.peers if turn == 0 else ():
                if not goal.agree(outputs["fastmr"], outputs[name]):
                    raise SystemExit(f"{goal.name}: fastmr and {name} disagree")
        deadline = min(deadline, time.monotonic() + SECONDS_FOR_MORE_TURNS)
        near = 1.3 * min(min(seconds[name]) for name in goal.peers)
        sides = {n: side for n, side in sides.items() if n == "fastmr" or min(seconds[n]) <= near}
    best = min(sides.keys() - {"fastmr"}, key=lambda name: median(seconds[name]))
    ratios = [theirs / ours for theirs, ours in zip(seconds[best], seconds["fastmr"], strict=True)]
    return {"goal": goal.ratio, "ratio": median(ratios), "peer": best, "seconds": seconds}


def run_goals(goals: list[Goal], options: argparse.Namespace) -> dict:
    data, results = options.data.resolve(), {}
    conditions = {"host": this_host()._asdict(), "scale": options.scale}
    print(presenting.HEADER)
    for goal in goals:
        inputs = inputs_for(goal, data, options.scale)
        results[goal.name] = measure(goal, inputs, options.turns, data) | conditions
        print(presenting.row(goal.name, results[goal.name]), flush=True)
        if options.json:
            options.json.write_text(json.dumps(results, indent=1) + "\n")
    return results


def main(goals: dict[str, Goal]) -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add("goals", nargs="*", metavar="GOAL", help=", ".join(goals))
    add("--turns", type=int, help=f"(default: {min(TURNS)} to {max(TURNS)})")
    add("--scale", type=float, default=1, help="of the inputs")
    add("--data", type=Path, default="build/bench", help="where inputs are kept")
    add("--json", type=Path, metavar="FILE", help="write every timing")
    add("--load", type=Path, nargs="+", metavar="FILE", help="run nothing: use earlier --json")
    add("--markdown", type=Path, metavar="FILE", help="write the table, with the machine")
    add("--plot", type=Path, metavar="FILE", help="draw the ratios against their goals")
    options = parser.parse_args()
    if options.load:  # a later file's result replaces an earlier one's
        known = {k: v for path in options.load for k, v in json.loads(path.read_bytes()).items()}
    else:
        known = goals
    if unknown := set(options.goals) - known.keys():
        parser.error(f"there is no goal {min(unknown)}")
    chosen = {name: known[name] for name in options.goals or known}
    if options.load:
        results = chosen
        print(presenting.markdown(results), end="")
    else:
        results = run_goals(list(chosen.values()), options)
    if options.markdown:
        options.markdown.write_text(presenting.markdown(results))
    if options.plot:
        presenting.draw(options.plot, results)


if __name__ == "__main__":
    main(all_goals())
