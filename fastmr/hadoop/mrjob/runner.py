"""What `make_runner()` gives: one run of a job, and its output."""

import argparse
import copy
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from fastmr.counters import ENGINE_COUNTERS
from fastmr.driver import AnyOutput
from fastmr.engine.machine import scratch_parent
from fastmr.engine.scratch import SCRATCH_PREFIX, TemporaryFolder
from fastmr.errors import UsageError
from fastmr.formats.storage import as_location, list_files, locate, open_input
from fastmr.hadoop.generic import task_files
from fastmr.hadoop.mrjob.api.step import unsupported
from fastmr.hadoop.mrjob.process import PROCESS
from fastmr.result import Result


def to_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their LF. An empty chunk marks the end of a file, and so of a line."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line + b"\n" for line in lines)
        if rest and not chunk:
            yield rest
            rest = b""
    if rest:
        yield rest


class Runner(ExitStack):
    """Without an output folder, the output lasts until `cleanup` or the end of a `with`."""

    def __init__(self, mr_job: Any) -> None:
        super().__init__()
        own = mr_job.options
        if own.runner not in (None, "inline", "local"):
            raise unsupported(f"the runner {own.runner}; leave out -r to run the job here")
        if mr_job.is_task():
            raise unsupported("--mapper, --combiner and --reducer")
        if mr_job.host is None:
            raise UsageError('start jobs only under `if __name__ == "__main__":`, not in tasks')
        self._job, self._options = mr_job, copy.copy(mr_job._shared)
        self._options.output = own.output_dir or self._options.output
        self._options.workers = own.num_cores or self._options.workers
        self._options.tmp = own.local_tmp_dir or self._options.tmp
        self._options.quiet |= own.quiet
        if own.runner == "inline":
            self._options.executor = "inline"
        self._result: Result | None = None
        self._conf: Mapping[str, Any] = self._options.settings  # the job's, once it has run

    def run(self) -> None:
        self._options.quiet = True
        self._run(self.get_output_dir())

    def run_and_print(self) -> None:
        """As the command line does: to the output folder, or else to stdout."""
        job, wanted = self._job, self._job.options.cat_output
        if self._options.output in (None, "-") and wanted is not False:
            self._run(job.stdout)
            return
        self._run(self.get_output_dir())
        if wanted:
            job.stdout.writelines(self.cat_output())
            job.stdout.flush()

    def get_output_dir(self) -> str:
        folder: str = self._options.output or self._temporary("output")
        self._options.output = folder
        return folder

    def cat_output(self) -> Iterator[bytes]:
        for file in list_files(locate(self.get_output_dir(), self._conf)):
            with open_input(file) as stream:
                while chunk := stream.read(1 << 20):
                    yield chunk

    def counters(self) -> list[dict[str, dict[str, int]]]:
        """For each step: group -> counter -> amount."""
        steps: list[dict[str, dict[str, int]]] = []
        for counters in self._result.step_counters if self._result else ():
            steps.append({})
            for name in sorted(counters.keys() - ENGINE_COUNTERS):
                group, _, counter = name.partition(",")
                steps[-1].setdefault(group, {})[counter] = counters[name]
        return steps

    def cleanup(self, mode: object = None) -> None:
        self.close()

    def _temporary(self, name: str) -> str:
        folder = TemporaryFolder(self._options.tmp or scratch_parent() or ".", SCRATCH_PREFIX)
        self.callback(folder.remove)
        return as_location(os.path.join(folder.path, name))  # whatever the default file system

    def _run(self, output: AnyOutput) -> None:
        from fastmr.hadoop.mrjob.plan import as_job  # which tasks have no use for

        options = self._options
        if options.errors:
            raise UsageError("--errors does not apply: the job's input protocol decodes its lines")
        if options.resume:
            raise unsupported("--resume")
        job = as_job(self._job, options)
        self._conf = job.steps[0].conf
        if job.steps[-1].reducers and options.reducers:
            job = job.replace(reducers=options.reducers)
        inputs = [self._stdin() if path == "-" else path for path in self._job.options.args or "-"]
        sys.stdout.flush()
        with task_files(self._uploads(), self._conf) as files:

            def start(_: AnyOutput, **run_options: Any) -> Result:
                run_options["files"] |= files
                del run_options["conf"]  # the steps have these, under their own
                return job.run(inputs, output, **run_options)

            try:
                self._result = self._job.host.run_job(options, start)
            finally:
                PROCESS.set_environment({})  # tasks may have run here

    def _stdin(self) -> str:
        if self._job.stdin is sys.stdin.buffer:
            return "-"
        path = self._temporary("stdin")
        with open(path, "xb") as file:
            file.writelines(self._job.stdin)
        return path

    def _uploads(self) -> argparse.Namespace:
        """As Hadoop's generic options would name them."""
        job, own = self._job, self._job.options
        files = [*job.files(), *job.dirs(), *own.upload_files, *own.upload_dirs]
        files += [f"{path}#{name}" for name, path in job._uploads.items()]
        archives = [*job.archives(), *own.upload_archives]
        return argparse.Namespace(
            files=[*map(_expanded, files)],
            archives=[*map(_expanded, archives)],
            tmp=self._options.tmp,
        )


def _expanded(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))
