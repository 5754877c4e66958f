"""fastmr fs"""

import argparse
import sys

from fastmr.cli import COMMANDS
from fastmr.hadoop.generic import add_generic_options, read_settings
from fastmr.hadoop.parser import QuickParser
from fastmr.hadoop.shell import Shell

_FORCE = {"-f": ("force", "replace a file that exists")}
_HUMAN = {"-h": ("human", "sizes in K, M and G")}
# Each operation's paths, the fewest of them, and its flags as Shell's parameters.
OPERATIONS: dict[str, tuple[str, int, dict[str, tuple[str, str]]]] = {
    "-ls": (
        "[PATH...]",
        0,
        {
            "-R": ("recursive", "all levels"),
            "-d": ("itself", "a folder, not its content"),
            "-C": ("bare", "paths only"),
            **_HUMAN,
        },
    ),
    "-du": ("[PATH...]", 0, {"-s": ("summary", "one total for each path"), **_HUMAN}),
    "-cat": ("FILE...", 1, {}),
    "-text": ("FILE...", 1, {}),
    "-mkdir": ("FOLDER...", 1, {"-p": ("parents", "with its parents; it may exist")}),
    "-put": ("LOCAL... TARGET", 1, _FORCE),
    "-get": ("PATH... LOCAL", 1, _FORCE),
    "-getmerge": ("PATH... LOCAL", 2, {"-nl": ("newlines", "a line end after each"), **_FORCE}),
    "-rm": ("PATH...", 1, {"-r -R": ("recursive", "folders too"), "-f": ("force", "or nothing")}),
}
_OTHER_NAMES = {"-copyFromLocal": "-put", "-copyToLocal": "-get"}


def _usage(operation: str) -> str:
    paths, _, flags = OPERATIONS[operation]
    return " ".join(["fastmr fs", operation, *(f"[{flag.split()[0]}]" for flag in flags), paths])


def _parser(operation: str | None) -> argparse.ArgumentParser:
    parser = QuickParser(
        "fastmr fs",
        usage="\n       ".join(map(_usage, [operation] if operation else OPERATIONS)),
        description=COMMANDS["fs"][0].upper() + COMMANDS["fs"][1:] + ".",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("--help", "-help", action="help", help="show this help")
    add_generic_options(parser, for_tasks=False)
    if operation:
        parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
        for names, (parameter, summary) in OPERATIONS[operation][2].items():
            parser.add_argument(*names.split(), dest=parameter, action="store_true", help=summary)
    if operation == "-rm":  # there is no trash to skip
        parser.add_argument("-skipTrash", action="store_true", help=argparse.SUPPRESS)
    return parser


def main(arguments: list[str]) -> None:
    named = next((word for word in arguments if word in OPERATIONS | _OTHER_NAMES), None)
    operation = named and _OTHER_NAMES.get(named, named)
    parser = _parser(operation)
    if named is None or operation is None:
        parser.parse_known_args(arguments)
        parser.error(f"choose one of {', '.join(OPERATIONS)}")
    arguments.remove(named)
    options = parser.parse_intermixed_args(arguments)
    paths, fewest, flags = OPERATIONS[operation]
    if len(options.paths) < fewest:
        parser.error(f"{operation} takes {paths}")
    shell = Shell(read_settings(options), sys.stdin.buffer, sys.stdout.buffer)
    chosen = {parameter: getattr(options, parameter) for parameter, _ in flags.values()}
    getattr(shell, operation[1:])(options.paths, **chosen)
    sys.stdout.flush()
