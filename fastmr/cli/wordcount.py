"""fastmr wordcount"""

import argparse
from functools import partial

from fastmr.cli.common import add_inputs, given, job_parser, parse, run_job
from fastmr.jobs.wordcount import wordcount

WORD_OPTIONS = ("lower", "min_length", "match", "encoding", "errors", "reducers")


def add_word_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lower", action="store_true", help="lower-case each word first")
    parser.add_argument(
        "--min-length", type=int, metavar="N", help="drop words of fewer characters"
    )
    parser.add_argument("--match", metavar="REGEX", help="keep only words that match as a whole")


def main(arguments: list[str]) -> None:
    parser = job_parser("wordcount")
    add_inputs(parser)
    add_word_options(parser)
    options = parse(parser, arguments)
    run_job(options, partial(wordcount, options.inputs, **given(options, *WORD_OPTIONS)))
