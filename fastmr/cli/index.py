"""fastmr index"""

from functools import partial

from fastmr.cli.common import add_inputs, given, job_parser, parse, run_job
from fastmr.cli.wordcount import WORD_OPTIONS, add_word_options
from fastmr.jobs.index import index


def main(arguments: list[str]) -> None:
    parser = job_parser("index")
    add_inputs(parser)
    parser.add_argument(
        "--offsets", action="store_true", help="list each use, with the byte offset of its line"
    )
    add_word_options(parser)
    options = parse(parser, arguments)
    run_job(options, partial(index, options.inputs, **given(options, "offsets", *WORD_OPTIONS)))
