"""fastmr average"""

from functools import partial

from fastmr.cli.common import add_inputs, given, job_parser, parse, run_job
from fastmr.cli.tables import TABLE_OPTIONS, add_table_options
from fastmr.jobs.average import average


def main(arguments: list[str]) -> None:
    parser = job_parser("average")
    add_inputs(parser)
    add = parser.add_argument
    add("--integer", action="store_true", help="truncate the mean toward zero")
    add("--stats", action="store_true", help="give count, min, mean and max")
    add("--key", metavar="COLUMN", help="the names of a wider table, by name or number")
    add("--value", metavar="COLUMN", help="the numbers of a wider table, by name or number")
    add_table_options(parser)
    options = parse(parser, arguments)
    chosen = given(options, "integer", "stats", "key", "value", "reducers", *TABLE_OPTIONS)
    run_job(options, partial(average, options.inputs, **chosen))
