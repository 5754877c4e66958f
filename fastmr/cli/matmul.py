"""fastmr matmul"""

from functools import partial

from fastmr.cli.common import given, job_parser, parse, run_job
from fastmr.cli.tables import TABLE_OPTIONS, add_table_options
from fastmr.jobs.matmul.api import FORMATS, matmul
from fastmr.jobs.matmul.folder import InFolder


def main(arguments: list[str]) -> None:
    parser = job_parser("matmul")
    parser.add_argument(
        "a", metavar="A", help="file, folder or glob; alone, a folder with the files M* and N*"
    )
    parser.add_argument("b", metavar="B", nargs="?", help="file, folder or glob; - is stdin")
    parser.add_argument("--format", choices=FORMATS, help="of the output (default: text)")
    add_table_options(parser)
    options = parse(parser, arguments)
    operands = options.a, options.b
    if options.b is None:
        operands = InFolder(options.a, "M"), InFolder(options.a, "N")
    settings = given(options, "format", "reducers", *TABLE_OPTIONS)
    run_job(options, partial(matmul, *operands, **settings))
