"""The options of the commands that read tables of numbers."""

import argparse

TABLE_OPTIONS = ("separator", "decimal", "encoding", "errors")


def add_table_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--separator",
        metavar="SEP",
        help="one character, or tab, space, comma, semicolon (default: found for each file)",
    )
    parser.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,"
    )
