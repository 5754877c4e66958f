"""fastmr gen"""

import argparse
import os
import sys
from pathlib import Path

from fastmr.bench.datasets import find_workloads, scale_for, write_dataset
from fastmr.bench.workloads import all_workloads
from fastmr.cli import COMMANDS
from fastmr.cli.summary import format_size
from fastmr.engine.options import parse_size, whole_number
from fastmr.hadoop.parser import QuickParser

DEFAULT_SIZE = "100M"


def workload_parser(command: str) -> argparse.ArgumentParser:
    """A parser with `--size`, whose help lists the workloads."""
    listing = "".join(
        f"\n  {each.name:<18}{each.summary} ({format_size(each.size)})"
        for each in all_workloads().values()
    )
    parser = QuickParser(
        f"fastmr {command}",
        description=COMMANDS[command].capitalize() + ".",
        epilog=f"workloads, at full size:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--size", help=f"of the data, such as 1G, or full (default: {DEFAULT_SIZE})"
    )
    return parser


def read_size(size: str | None) -> int | None:
    return None if size == "full" else parse_size(size or DEFAULT_SIZE, "--size")


def main(arguments: list[str]) -> None:
    parser = workload_parser("gen")
    parser.add_argument("workload", metavar="WORKLOAD")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new one")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    options = parser.parse_args(arguments)
    [workload] = find_workloads([options.workload])
    scale = scale_for(workload, read_size(options.size))
    files = write_dataset(workload, options.output, scale, whole_number(options.seed, "--seed", 0))
    size = format_size(sum(map(os.path.getsize, files)))
    print(f"fastmr: {size} -> {options.output}", file=sys.stderr)
