"""What the command line says about a finished job."""

import sys
from collections.abc import Iterator

from fastmr.counters import ENGINE_COUNTERS
from fastmr.result import Result

_SHOWN = ("MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_INPUT_GROUPS", "REDUCE_OUTPUT_RECORDS")
_SKEW_FROM = 100_000
_SLOW_SECONDS = 0.5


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
    lines += [f"fastmr: {note}" for note in (*_few(result.notes), *_advice(result))]
    print("\n".join(lines), file=sys.stderr)


def _few(notes: list[str]) -> list[str]:
    return notes if len(notes) <= 6 else [*notes[:5], f"and {len(notes) - 5:,} more notes"]


def _advice(result: Result) -> Iterator[str]:
    history = result.history
    if history.reused_tasks:
        yield f"resumed: {history.reused_tasks:,} finished tasks were kept from an earlier run"
    total = result.counters["REDUCE_INPUT_RECORDS"]
    for records, key in history.heaviest_keys[:1]:
        if records >= _SKEW_FROM and records > total / 3:
            yield (
                f"the key {key} has {records / total:.0%} of the reducer's input, and one worker "
                "must take all of it; add a combiner, use an aggregator, or divide the key"
            )
    if history.idle_workers > 0 and history.seconds("reduce") > _SLOW_SECONDS:
        yield (
            "the reduce left workers idle, as a part is not shared when the reducer keeps state "
            "or the format has one writer; ask for more reducers, or use a plain function"
        )
