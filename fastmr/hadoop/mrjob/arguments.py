"""The part of MRJob that reads its command line."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from fastmr.hadoop.generic import comma_list, setting
from fastmr.hadoop.mrjob.api.step import ROLES
from fastmr.hadoop.parser import QuickParser
from fastmr.result import Result


class Host(NamedTuple):
    """What the `fastmr` command lends to a script's jobs."""

    parse: Callable[[list[str]], argparse.Namespace]  # the inputs, and fastmr's own options
    run_job: Callable[[argparse.Namespace, Callable[..., Result]], Result]


class JobArguments:
    """A task's instance parses the driver's arguments again, with its role put before them."""

    host: ClassVar[Host | None] = None  # None in a worker

    def __init__(self, args: Sequence[str] | None = None) -> None:
        self._arguments = [str(each) for each in (sys.argv[1:] if args is None else args)]
        self._file_options: list[argparse.Action] = []
        self._uploads: dict[str, str] = {}  # of file arguments: name for tasks -> path
        self.arg_parser = QuickParser(
            f"fastmr mrjob {os.path.basename(sys.argv[0])}",
            usage="%(prog)s [options] [input files]",
            epilog="`fastmr mrjob --help` lists fastmr's own options, which work here too.",
        )
        self.configure_args()
        self.load_args(self._arguments)

    def configure_args(self) -> None:
        add = self.arg_parser.add_argument_group("mrjob's options").add_argument
        add("-r", "--runner", help="local (default), or inline for one process")
        add("-o", "--output-dir", metavar="DIR", help="a new folder for the output")
        add("--cat-output", action="store_true", default=None, help="print it, even with -o")
        add("--no-cat-output", "--no-output", action="store_false", dest="cat_output")
        add("-q", "--quiet", action="store_true", help="no progress and no summary")
        add("-v", "--verbose", action="store_true", help="show the script's debug logging")
        add("--num-cores", type=int, metavar="N", help="processes to use")
        add("--local-tmp-dir", metavar="DIR", help="where scratch files go")
        pairs: dict[str, Any] = {"action": "append", "default": [], "type": setting}
        add("-D", "--jobconf", **pairs, metavar="KEY=VALUE", help="a setting")
        add("--cmdenv", **pairs, metavar="KEY=VALUE", help="an environment variable for tasks")
        for kind in ("files", "dirs", "archives"):
            lists: dict[str, Any] = {"action": "extend", "default": [], "type": comma_list}
            add(f"--{kind}", **lists, dest=f"upload_{kind}", metavar="A,B#NAME", help="for tasks")
        add("--step-num", type=int, help=argparse.SUPPRESS)
        for role in ROLES:
            add(f"--{role}", action="store_true", dest=f"run_{role}", help=argparse.SUPPRESS)
        # These ask for nothing that could be different here.
        add("--no-conf", "--no-bootstrap-mrjob", action="store_true", help=argparse.SUPPRESS)

    def add_passthru_arg(self, *args: str, **kwargs: Any) -> argparse.Action:
        return self.arg_parser.add_argument(*args, **kwargs)

    def add_file_arg(self, *args: str, **kwargs: Any) -> None:
        self._file_options.append(self.arg_parser.add_argument(*args, **kwargs))

    def pass_arg_through(self, opt_str: str) -> None:
        """Tasks see every option already."""

    def load_args(self, args: Sequence[str] | None) -> None:
        self.options, rest = self.arg_parser.parse_known_args(args or [])
        self._shared = self.host.parse(rest) if self.host else argparse.Namespace(inputs=[])
        self.options.args = self._shared.inputs
        for option in self._file_options:
            value = getattr(self.options, option.dest)
            if value is not option.default:
                named = [*map(self._upload, value)] if type(value) is list else self._upload(value)
                if self.is_task():
                    setattr(self.options, option.dest, named)

    def _upload(self, entry: str) -> str:
        """The name under which tasks find a file; driver and tasks come to the same one."""
        path, _, name = entry.partition("#")
        name = name or os.path.basename(path.rstrip("/"))
        while self._uploads.setdefault(name, path) != path:
            name = f"1-{name}"
        return name

    def is_task(self) -> bool:
        return any(getattr(self.options, f"run_{role}") for role in ROLES)
