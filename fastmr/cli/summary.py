"""What the command line says about a finished job."""

import sys

from fastmr.counters import ENGINE_COUNTERS
from fastmr.result import Result

_SHOWN = ("MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_INPUT_GROUPS", "REDUCE_OUTPUT_RECORDS")


def format_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def print_bad_records(result: Result) -> None:
    """Even when quiet: nothing is skipped in silence."""
    for error in result.bad_records:
        first, *rest = str(error).splitlines()
        print(f"fastmr: skipped {': '.join([first, *rest[-1:]])}", file=sys.stderr)


def print_summary(result: Result, seconds: float) -> None:
    size = result.step_counters[0]["BYTES_READ"]
    place = f" -> {result.output}" if result.output else ""
    lines = [
        f"fastmr: {format_size(size)} in {seconds:.2f} s ({format_size(size / seconds)}/s){place}"
    ]
    for number, counters in enumerate(result.step_counters, 1):
        if len(result.step_counters) > 1:
            lines.append(f" step {number}")
        names = [name for name in (*_SHOWN, "BAD_RECORDS") if counters[name]]
        names += sorted(counters.keys() - ENGINE_COUNTERS)
        lines += [f"  {name:<24} {counters[name]:>15,}" for name in names]
    print("\n".join(lines), file=sys.stderr)


def write_report(result: Result, seconds: float, path: str) -> None:
    import json

    report = {
        "seconds": seconds,
        "counters": result.counters,
        "bad_records": [vars(error) for error in result.bad_records],
    }
    with open(path, "w", encoding="utf-8") as file:
        json.dump(report, file, indent=2)
