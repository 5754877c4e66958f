"""fastmr kmeans"""

import argparse
import os
import sys
from typing import TYPE_CHECKING, Any

from fastmr.cli.common import add_inputs, given, job_parser, parse, run_job
from fastmr.cli.tables import TABLE_OPTIONS, add_table_options
from fastmr.errors import UsageError
from fastmr.result import Result

if TYPE_CHECKING:
    from fastmr.jobs.kmeans.result import KMeansResult

_OPTIONS = ("k", "init", "max_iter", "threshold", "seed", "restarts", "result_name")
# The keys of the classic Hadoop command line, and what each stands for here.
_CLASSIC_KEYS = {
    "in": "{}",
    "out": "--output={}",
    "k": "--clusters={}",
    "thresh": "--threshold={}",
    "maxloop": "--max-iter={}",
    "result": "--result-name={}",
    "NumReduceTask": "--reducers={}",
    "lines": None,
}
_CLASSIC_DEFAULTS = ("--threshold=0.001", "--max-iter=50")
_CLASSIC_K = 3
_SIZES_SHOWN = 16


def _parser() -> argparse.ArgumentParser:
    parser = job_parser("kmeans")
    parser.epilog = (
        "The classic Hadoop form works too: -Din FILE -Dout DIR [-Dk 3] [-Dthresh 0.001] "
        "[-Dmaxloop 50] [-Dresult result.txt]"
    )
    add_inputs(parser)
    add = parser.add_argument
    add("-k", "--clusters", type=int, dest="k", metavar="K", help="the number of clusters")
    add("--init", help="k-means++ (default), random, or a file of centroids")
    add("--max-iter", type=int, metavar="N", help="run up to N rounds (default: 300)")
    add("--threshold", type=float, metavar="T", help="stop once no centroid moves more than T")
    add("--seed", type=int, metavar="N", help="for the first centroids (default: 0)")
    add("--restarts", type=int, metavar="N", help="start N times, and keep the best")
    add("--labels", action="store_true", help="write each point's cluster to DIR/labels.txt")
    add("--result-name", metavar="NAME", help="of the centroids' file (default: result.txt)")
    add("--plot", metavar="FILE", help="draw the clusters and the convergence: .png, .svg, .pdf")
    add("--columns", metavar="LIST", help="names, or numbers from 1, such as x,y or 2-5")
    add_table_options(parser)
    return parser


def _take_classic(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Our own spelling of each -Dk 4, -Dk=4 or -D k=4; and the other arguments."""
    classic, others = [], []
    rest = iter(arguments)
    for argument in rest:
        if not argument.startswith("-D"):
            others += [argument, *(rest if argument == "--" else ())]
            continue
        setting = argument[2:] or next(rest, "")
        key, equals, value = setting.partition("=")
        if "." in key:  # one of Hadoop's own
            others += ["-D", setting]
            continue
        if key not in _CLASSIC_KEYS:
            raise UsageError(f"-D{key} is none of -D{', -D'.join(_CLASSIC_KEYS)}")
        value = value if equals else next(rest, "")
        if not value or value.startswith("-D"):
            raise UsageError(f"-D{key} needs a value")
        if spelling := _CLASSIC_KEYS[key]:
            classic.append(spelling.format(value))
    return classic, others


def _check_plot(path: str, output: str | None) -> None:
    """Before the work, which a mistake here would otherwise waste."""
    from fastmr.jobs.kmeans.plot import check_format

    check_format(path)
    folder = os.path.dirname(os.path.abspath(path))
    if not os.path.isdir(folder) and not (output and folder == os.path.abspath(output)):
        raise UsageError(f"there is no folder for the plot {path}")


def _summary(result: KMeansResult) -> str:
    sizes = [f"{size:,}" for size in result.sizes[:_SIZES_SHOWN]]
    if len(result.sizes) > _SIZES_SHOWN:
        sizes.append(f"... (from {result.sizes.min():,} to {result.sizes.max():,})")
    state = "converged" if result.converged else "not converged"
    return (
        f"  points   {result.sizes.sum():,} x {result.centroids.shape[1]:,}\n"
        f"  rounds   {result.iterations:,} ({state})\n"
        f"  inertia  {result.inertia:.10g}\n"
        f"  sizes    {'  '.join(sizes)}"
    )


def main(arguments: list[str]) -> None:
    classic, others = _take_classic(arguments)
    options = parse(_parser(), [*_CLASSIC_DEFAULTS, *classic, *others] if classic else others)
    # NumPy's import starts BLAS threads, which would spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from fastmr.jobs.kmeans import SEEDINGS, KMeansResult, kmeans

    if classic and options.k is None and options.init in (None, *SEEDINGS):
        options.k = _CLASSIC_K
    keywords = given(options, *_OPTIONS, "columns", *TABLE_OPTIONS)
    keywords["labels"] = options.labels and "file"
    if options.labels and options.output in (None, "-"):
        raise UsageError("--labels writes DIR/labels.txt, and so needs -o DIR")
    if options.plot:
        _check_plot(options.plot, options.output)

    def start(output: Any, **run_options: Any) -> Result:
        return kmeans(options.inputs, output=output, **keywords, **run_options)

    result = run_job(options, start)
    assert isinstance(result, KMeansResult)
    if not options.quiet:
        print(_summary(result), file=sys.stderr)
    if options.plot:
        result.plot(options.plot)
