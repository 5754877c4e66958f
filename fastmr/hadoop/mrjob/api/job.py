"""mrjob.job"""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, Self

from fastmr._ext.task.context import Context
from fastmr.hadoop.mrjob import script
from fastmr.hadoop.mrjob.api.protocol import JSONProtocol, RawValueProtocol
from fastmr.hadoop.mrjob.api.step import METHODS, REFUSED_METHODS, MRStep
from fastmr.hadoop.mrjob.arguments import JobArguments
from fastmr.hadoop.mrjob.runner import Runner, to_lines


class MRJob(JobArguments):
    """A script subclasses this, and defines `mapper`, `reducer` and their kin, or `steps`."""

    INPUT_PROTOCOL: Any = RawValueProtocol
    INTERNAL_PROTOCOL: Any = JSONProtocol
    OUTPUT_PROTOCOL: Any = JSONProtocol
    SORT_VALUES: bool | None = None
    JOBCONF: Mapping[str, Any] = {}
    FILES: Sequence[str] = ()
    DIRS: Sequence[str] = ()
    ARCHIVES: Sequence[str] = ()
    PARTITIONER: str | None = None

    _context: Context | None = None  # of the task that this instance serves

    def __init__(self, args: Sequence[str] | None = None) -> None:
        self._streams: dict[str, Any] = {}  # from `sandbox`
        super().__init__(args)

    def _stream(self, name: str) -> Any:
        return self._streams[name] if self._streams else getattr(sys, name).buffer

    stdin = property(lambda self: self._stream("stdin"))
    stdout = property(lambda self: self._stream("stdout"))
    stderr = property(lambda self: self._stream("stderr"))

    def steps(self) -> list[MRStep]:
        names = [name for name in (*METHODS, *REFUSED_METHODS) if hasattr(type(self), name)]
        return [MRStep(**{name: getattr(self, name) for name in names})] if names else []

    @classmethod
    def run(cls) -> None:
        if not script.is_reloading():
            cls(args=sys.argv[1:]).execute()

    def execute(self) -> None:
        self.run_job()

    def run_job(self) -> None:
        self.set_up_logging(self.options.quiet, self.options.verbose)
        with self.make_runner() as runner:
            runner.run_and_print()

    def make_runner(self) -> Runner:
        return Runner(self)

    def parse_output(self, chunks: Iterable[bytes]) -> Iterator[tuple[Any, Any]]:
        read = self.output_protocol().read
        return (read(line.rstrip(b"\r\n")) for line in to_lines(chunks))

    def sandbox(
        self,
        stdin: Iterable[bytes] | None = None,
        stdout: IO[bytes] | None = None,
        stderr: IO[bytes] | None = None,
    ) -> Self:
        given = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        self._streams = {name: stream or io.BytesIO() for name, stream in given.items()}
        return self

    @classmethod
    def set_up_logging(
        cls, quiet: bool = False, verbose: bool = False, stream: IO[str] | None = None
    ) -> None:
        """Show what the script logs. One that has not imported `logging` is spared its cost."""
        if "logging" in sys.modules and not quiet:
            from fastmr.hadoop.mrjob.api.util import log_to_stream

            log_to_stream("__main__", stream, debug=verbose)

    def increment_counter(self, group: object, counter: object, amount: int = 1) -> None:
        name = f"{str(group).replace(',', ';')},{str(counter).replace(',', ';')}"
        if self._context:
            self._context.count(name, amount)
        else:
            self.stderr.write(f"reporter:counter:{name},{amount}\n".encode())

    def set_status(self, msg: object) -> None:
        """On Hadoop this keeps a task from timing out, which a method never does here."""

    def input_protocol(self) -> Any:
        return self.INPUT_PROTOCOL()

    def internal_protocol(self) -> Any:
        return self.INTERNAL_PROTOCOL()

    def output_protocol(self) -> Any:
        return self.OUTPUT_PROTOCOL()

    def pick_protocols(
        self, step_num: int, step_type: str
    ) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """A combiner reads and writes what its mapper writes."""
        reads_input, writes_output = self._ends(step_num, step_type)
        writer = self.output_protocol() if writes_output else self.internal_protocol()
        reader = self.input_protocol() if reads_input else self.internal_protocol()
        return (writer if step_type == "combiner" else reader).read, writer.write

    def _ends(self, step_num: int, role: str) -> tuple[bool, bool]:
        """Whether a role reads the job's input, and whether it writes the job's output."""
        steps = self.steps()
        is_last = role == "reducer" or "reducer" not in steps[step_num].roles(step_num == 0)
        return (step_num, role) == (0, "mapper"), is_last and step_num == len(steps) - 1

    def sort_values(self) -> bool | None:
        return self.SORT_VALUES

    def jobconf(self) -> Mapping[str, Any]:
        return dict(self.JOBCONF)

    def partitioner(self) -> str | None:
        return self.PARTITIONER

    def files(self) -> list[str]:
        return self._beside_script(self.FILES)

    def dirs(self) -> list[str]:
        return self._beside_script(self.DIRS)

    def archives(self) -> list[str]:
        return self._beside_script(self.ARCHIVES)

    @classmethod
    def mr_job_script(cls) -> str:
        return str(sys.modules[cls.__module__].__file__)

    def _beside_script(self, paths: Sequence[str]) -> list[str]:
        if isinstance(paths, str):
            raise TypeError(f"expected a list of paths, not {paths!r}")
        folder = os.path.dirname(self.mr_job_script())
        return [path if path[:1] in "~$" else os.path.join(folder, path) for path in paths]
