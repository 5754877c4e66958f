"""fastmr matmul"""

import os
import re
from functools import partial

from fastmr.cli.common import given, job_parser, parse, run_job
from fastmr.cli.tables import TABLE_OPTIONS, add_table_options
from fastmr.formats.storage import list_files
from fastmr.jobs.matmul.api import FORMATS, Declared, matmul
from fastmr.jobs.matmul.frame import Axis, Frame


def _operand_in(folder: str, letter: str) -> list[str] | Declared:
    """The folder's entries that start with a letter. A lone `M_3_2` declares its shape."""
    import glob

    pattern = os.path.join(glob.escape(folder), f"{letter}*")
    paths = [file.path for file in list_files(pattern)]
    shape = re.fullmatch(
        r"[MN]_([0-9]+)_([0-9]+)(\.\w+)*", os.path.basename(paths[0] if paths else "")
    )
    if len(paths) != 1 or not shape:
        return paths
    return Declared(paths[0], Frame(paths[0], Axis(int(shape[1]), True), Axis(int(shape[2]), True)))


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
        if os.path.isfile(options.a):
            parser.error("give two matrices, or a folder with the files M* and N*")
        operands = _operand_in(options.a, "M"), _operand_in(options.a, "N")
    settings = given(options, "format", "reducers", *TABLE_OPTIONS)
    run_job(options, partial(matmul, *operands, **settings))
