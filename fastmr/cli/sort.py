"""fastmr sort"""

from functools import partial

from fastmr.cli.common import add_inputs, given, job_parser, parse, run_job
from fastmr.errors import UsageError
from fastmr.jobs.sort import sort


def main(arguments: list[str]) -> None:
    parser = job_parser("sort")
    add_inputs(parser)
    add = parser.add_argument
    add("-k", "--key", action="append", dest="keys", metavar="F[,F][nr]", help="fields to sort by")
    add("-t", "--separator", metavar="SEP", help="the byte between fields (default: blanks)")
    add("-n", "--numeric", action="store_true", help="compare as decimal numbers")
    add("-r", "--reverse", action="store_true", help="largest first")
    add("-u", "--unique", action="store_true", help="keep the first of the lines that tie")
    add("-s", "--stable", action="store_true", help="lines that tie keep their order (always)")
    options = parse(parser, arguments)
    if options.encoding or options.errors:
        raise UsageError("sort compares bytes and does not decode them, so it takes no encoding")
    chosen = given(options, "keys", "separator", "numeric", "reverse", "unique", "reducers")
    run_job(options, partial(sort, options.inputs, **chosen))
