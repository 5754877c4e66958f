"""fastmr bench"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from fastmr.bench.comparing import changes
from fastmr.bench.datasets import find_workloads
from fastmr.bench.host import this_host
from fastmr.bench.measuring import measure
from fastmr.bench.report import Measurement, Report, Settings, spread
from fastmr.bench.workloads import all_workloads
from fastmr.cli.gen import read_size, workload_parser
from fastmr.cli.summary import format_size
from fastmr.engine.options import parse_size, settle_options, whole_number
from fastmr.errors import JobError, UsageError

_ROW = "{:<18}{:>9}{:>16}{:>17}{:>15}"


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = workload_parser("bench")
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="(default: all)")
    add("--runs", type=int, default=3, metavar="N", help="of each workload (default: 3)")
    add("--workers", type=int, metavar="N", help="for each job (default: one for each core)")
    add("--memory", metavar="SIZE", help="each job's budget")
    add("--tmp", metavar="DIR", help="where inputs, outputs and scratch files go")
    add("--data", type=Path, metavar="DIR", help="keep the inputs here, and reuse them")
    add("--json", type=Path, metavar="FILE", help="write every measurement")
    add("--plot", type=Path, metavar="FILE", help="draw a chart: .png, .svg or .pdf")
    add("--compare", type=Path, metavar="OLD.json", help="repeat that run; fail on a regression")
    add("--tolerance", type=int, default=10, metavar="PERCENT", help="for --compare (default: 10)")
    options = parser.parse_intermixed_args(arguments)
    whole_number(options.runs, "--runs", 1)
    whole_number(options.tolerance, "--tolerance", 0)
    for path in (options.json, options.plot):
        if path and not path.parent.is_dir():
            raise UsageError(f"there is no folder {path.parent} for {path.name}")
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"the plot's name should end in .png, .svg or .pdf: {options.plot}")
    return options


def _settings(options: argparse.Namespace, earlier: Report | None) -> Settings:
    memory = options.memory and parse_size(options.memory, "--memory")
    settings = Settings(read_size(options.size), options.workers, memory)
    if earlier is None:
        return settings
    for name, now, before in zip(Settings._fields, settings, earlier.settings, strict=True):
        if getattr(options, name) is not None and now != before:
            raise UsageError(f"{options.compare} was measured with another --{name}; leave it out")
    return earlier.settings


def _row(name: str, found: Measurement) -> str:
    def cell(samples: list[float], show: Callable[[float], str]) -> str:
        margin = f"±{spread(samples):.0%}" if len(samples) > 1 else ""
        return f"{show(median(samples))} {margin:<4}"

    return _ROW.format(
        name,
        format_size(found.input_bytes),
        cell(found.seconds, "{:.3f} s".format),
        cell(found.throughput, lambda rate: f"{format_size(rate)}/s"),
        cell(found.peak_memory, format_size),
    )


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    if options.plot:
        from fastmr.bench.plot import draw  # now, so that a missing extra wastes no run
    earlier = Report.load(options.compare) if options.compare else None
    names = options.workloads or list(earlier.workloads if earlier else all_workloads())
    workloads = find_workloads(names)
    if earlier and (missing := [name for name in names if name not in earlier.workloads]):
        raise UsageError(f"{options.compare} has no measurement of {missing[0]}")
    tmp = settle_options({"workers": options.workers, "tmp": options.tmp}).tmp
    report = Report(this_host(), _settings(options, earlier), {})
    if earlier and earlier.host != report.host:
        print(f"fastmr: {options.compare} is from\n{earlier.host}\n", file=sys.stderr)
    print(f"{report.host}\n")
    print(_ROW.format("workload", "input", "time     ", "throughput     ", "memory     ").rstrip())
    regressions = []
    for workload in workloads:
        name = workload.name
        found = measure(workload, report.settings, options.runs, tmp, options.data)
        report.workloads[name] = found
        moved = changes(earlier.workloads[name], found, options.tolerance / 100) if earlier else []
        regressions += [f"{name} ({each.quantity})" for each in moved if each.is_regression]
        print(f"{_row(name, found)}  {', '.join(map(str, moved))}".rstrip(), flush=True)
    print("\nEvery result was checked.")
    if options.json:
        report.save(options.json)
    if options.plot:
        draw(options.plot, report, earlier)
    if regressions:
        raise JobError(f"worse than {options.compare}: {', '.join(regressions)}")
