"""Takes a job's steps from the user's input to the user's output."""

import os
from collections.abc import Iterable, Sequence
from typing import IO, TYPE_CHECKING

from fastmr._ext.shuffle.partition import FunctionPartitioner
from fastmr.conf import Conf
from fastmr.engine.options import Options
from fastmr.engine.output.commit import StagedFolder
from fastmr.engine.output.destinations import Destination, FolderDestination, StreamDestination
from fastmr.engine.phases import StepRunner
from fastmr.engine.plan import Source, Step
from fastmr.engine.run import Run
from fastmr.engine.session import INLINE_BYTES
from fastmr.engine.splitting import total_work
from fastmr.engine.tasks import ScratchFile
from fastmr.errors import UsageError
from fastmr.formats.base import OutputFormat
from fastmr.formats.storage import Location, locate
from fastmr.formats.typed import TypedOutputFormat
from fastmr.inputs import AnyInput, find_sources
from fastmr.result import Result

if TYPE_CHECKING:
    from fastmr.engine.output.remote_commit import RemoteFolder

AnyOutput = str | os.PathLike[str] | IO[bytes] | None


def run_steps(
    steps: Sequence[Step], input: AnyInput, output: AnyOutput, options: Options
) -> Result:
    steps = [step._replace(conf=Conf({**step.conf, **options.conf})) for step in steps]
    with Run(options._replace(conf=steps[0].conf), output) as run:
        return run_sources(run, steps, find_sources(input, run), output)


def run_sources(
    run: Run, steps: Sequence[Step], sources: list[Source], output: AnyOutput
) -> Result:
    run.start(inline=_is_quick(steps, sources))
    target = Output(run, output, steps[-1].output_format, sources)
    counters = []
    earlier: dict[str, int] = {}
    for number, step in enumerate(steps, 1):
        destination = target.destination if number == len(steps) else _typed()
        tag = f"-step{number}" if number < len(steps) else ""
        runner = StepRunner(run, step, destination, target.destination, tag)
        runner.process(sources, run.options.limit if number == 1 else None)
        counters.append(runner.counters)
        run.discard(earlier)
        if number < len(steps):
            sources, earlier = [Result(run, destination, None, []).source()], destination.files
    target.finish()
    return Result(run, target.destination, target.path, counters)


class Output:
    """The end of a run: a committed folder, a stream, or typed records for the Result."""

    def __init__(
        self, run: Run, output: AnyOutput, output_format: OutputFormat, sources: Sequence[Source]
    ) -> None:
        self._run, output_format = run, output_format.for_run(run.token)
        self.path: str | None = None
        self.folder: StagedFolder | RemoteFolder | None = None
        files = [file for source in sources for file in source.files if file.path]
        run.shared_paths += [(f.path, f.name) for f in files if not isinstance(f.path, ScratchFile)]
        if output is None:
            self.destination = _typed()
            run.keeps_scratch = True
        elif isinstance(output, str | os.PathLike) and os.fspath(output):
            location = locate(output, run.options.conf)
            inputs = (file.path for file in files)
            self.path = str(location)
            self.folder, self.destination = _open_folder(run, location, inputs, output_format)
            run.cleanup.callback(self.folder.close)
            run.shared_paths.append((self.folder.attempts, f"the output {self.path}"))
        elif not isinstance(output, str | os.PathLike) and hasattr(output, "write"):
            self.destination = StreamDestination(output_format, output)
        else:
            raise UsageError(f"the output should be a path or a binary stream, not {output!r}")

    def write_file(self, name: str, chunks: Iterable[bytes]) -> None:
        """Add a file that is not a part to the folder, or its content to the stream."""
        if self.folder:
            with open(os.path.join(self.folder.staging, name), "xb") as file:
                file.writelines(chunks)
        elif isinstance(self.destination, StreamDestination):
            self.destination.write(chunks)

    def finish(self) -> None:
        if self.folder:
            self.folder.commit()
        else:
            for files in (self.destination.files, *self.destination.named_files.values()):
                self._run.fetch(files)
        if isinstance(self.destination, StreamDestination):
            self.destination.send()


def _open_folder(
    run: Run, location: Location, inputs: Iterable[str], output_format: OutputFormat
) -> tuple[StagedFolder | RemoteFolder, Destination]:
    if location.store.is_local:
        staged = StagedFolder(location.path, run.options.overwrite, inputs)
        return staged, FolderDestination(output_format, staged)
    from fastmr.engine.output.remote import RemoteDestination
    from fastmr.engine.output.remote_commit import remote_folder

    folder = remote_folder(location, run.options.overwrite, inputs, run.scratch.path)
    return folder, RemoteDestination(output_format, folder)


def _typed() -> Destination:
    return Destination(TypedOutputFormat(), may_divide=True)


def _is_quick(steps: Sequence[Step], sources: Sequence[Source]) -> bool:
    """Whether the job is small, and all of its code is fastmr's own."""
    parts: list[object] = [part for source in sources for part in (source.format, source.mapper)]
    for step in steps:
        parts += [step.mapper, step.combiner, step.reducer, step.partitioner]
        parts += [step.input_format, step.output_format]
    return total_work(sources) <= INLINE_BYTES and all(
        type(part).__module__.startswith(("fastmr._ext.", "fastmr.formats.", "fastmr.jobs."))
        and not isinstance(part, FunctionPartitioner)
        for part in parts
        if part is not None
    )
