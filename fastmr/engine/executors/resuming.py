"""Keeps the results of finished tasks, so that a later run need not repeat them.

A result is filed under a digest of its task: the code, settings and input names in it, and the
size and time of each input. A later task names the files of the results before it, so whatever
builds on work that was redone is redone too.
"""

import hashlib
import io
import os
import pickle
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import fastmr
from fastmr.engine.executors.surroundings import current_surroundings
from fastmr.engine.history import History, Span
from fastmr.engine.options import Options
from fastmr.engine.parcel import PickledParcel
from fastmr.engine.reach import own_files
from fastmr.engine.scratch import sync
from fastmr.engine.tasks import Attempt, Done, Executor, ScratchFile, Task, scratch_files_in

_PROCESS_STARTED = time.time() - time.process_time()  # roughly; a new worker has been busy

_variables_read: dict[str, str] = {}
_ALL_NAMES = "="  # as if a variable listed them, for tasks that go through the whole environment
_READ_BY_LIBC = ("TZ", "LANG", "LC_")  # how their names start


class _Entry(NamedTuple):
    result: Any
    sources: dict[str, str | None]  # digests of the user's modules that the worker imported
    variables: dict[str, str]  # and of the environment variables that it read


class _WatchedTask(Task[_Entry]):
    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self.weight, self.affinity, self.isolated = task.weight, task.affinity, task.isolated

    def __str__(self) -> str:
        return str(self._task)

    def run(self, attempt: Attempt) -> _Entry:
        _watch_environment()
        result = self._task.run(attempt)
        for path in scratch_files_in(result):
            sync(path)  # the entry may outlive a power cut, so what it names must too
        # A file that changed after it may have been imported is not what ran.
        sources = {
            path: file_digest(path) if os.path.getmtime(path) < _PROCESS_STARTED else None
            for path in own_files()
        }
        return _Entry(result, sources, dict(_variables_read))


def _watch_environment() -> None:
    class Watched(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            if name not in _variables_read:
                is_set = self.encodekey(name) in self._data
                _variables_read[name] = _text_digest(super().__getitem__(name) if is_set else None)
            return super().__getitem__(name)

        def __iter__(self) -> Iterator[str]:
            _variables_read[_ALL_NAMES] = _text_digest(sorted(super().__iter__()))
            return super().__iter__()  # type: ignore[no-any-return]

    if type(os.environ).__name__ != Watched.__name__:
        os.environ.__class__ = Watched


def _text_digest(text: object) -> str:
    """A variable may be a credential, and is not written to disk."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def file_digest(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _tree_digests(root: str) -> list[tuple[str, str]]:
    paths = sorted(map(str, Path(root).rglob("*"))) if os.path.isdir(root) else [root]
    return [(os.path.relpath(path, root), file_digest(path)) for path in paths]


class _TaskDigester(pickle.Pickler):
    def persistent_id(self, value: Any) -> bytes | None:
        return value.fingerprint if isinstance(value, PickledParcel) else None


class ResumingExecutor:
    """Tasks write to `folder`, which is kept. All of them depend on the job's `files`."""

    def __init__(
        self, inner: Executor, folder: str, files: dict[str, str], history: History
    ) -> None:
        self._inner, self._folder, self._history = inner, folder, history
        contents = {name: _tree_digests(path) for name, path in files.items()}
        here = current_surroundings()
        libc = sorted(
            pair for pair in here.environment.items() if pair[0].startswith(_READ_BY_LIBC)
        )
        self._salt = (
            fastmr.__version__,
            sys.version,
            contents,
            libc,
            here.decimal_context,
            here.locale,
        )

    def first_planning(self, options: Options) -> Options:
        """The first run's workers and memory, so that the work is cut into the same tasks."""
        path = Path(self._folder, "planning")
        workers, memory = map(int, path.read_text().split()) if path.exists() else (0, 0)
        if not workers or memory > 1.25 * options.memory:  # those tasks might not fit now
            workers, memory = options.workers, options.memory
            Path(f"{path}.new").write_text(f"{workers} {memory}")
            _publish(str(path))
        return options._replace(workers=workers, memory=memory)

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        if not all(task.resumable for task in tasks):
            yield from self._inner.run(tasks, workers, scratch, memory)
            return
        paths, pending = [self._entry_path(task) for task in tasks], []
        for position, path in enumerate(paths):
            if entry := _load(path):
                self._history.reused_tasks += 1
                span = Span(str(tasks[position]), time.time(), time.time(), "kept")
                yield position, Done(entry.result, span)
            else:
                pending.append(position)
        watched = [_WatchedTask(tasks[position]) for position in pending]
        with closing(self._inner.run(watched, workers, self._folder, memory)) as events:
            for number, event in events:
                if isinstance(event, Done):
                    _store(event.result, paths[pending[number]])
                    event = event._replace(result=event.result.result)
                yield pending[number], event

    def _entry_path(self, task: Task[Any]) -> str:
        stream = io.BytesIO()
        digester = _TaskDigester(stream)
        digester.fast = True  # no memo, whose use depends on which equal objects are identical
        digester.dump((self._salt, task))
        return os.path.join(self._folder, f"done-{hashlib.sha256(stream.getvalue()).hexdigest()}")


def _store(entry: _Entry, path: str) -> None:
    with open(f"{path}.new", "wb") as file:
        pickle.dump((entry, _stamps(scratch_files_in(entry))), file)
    _publish(path)


def _publish(path: str) -> None:
    sync(f"{path}.new")
    os.replace(f"{path}.new", path)


def _load(path: str) -> _Entry | None:
    try:
        with open(path, "rb") as file:
            entry, stamps = pickle.load(file)
        intact = stamps == _stamps(scratch_files_in(entry))
    except FileNotFoundError:
        return None
    current = all(file_digest(source) == digest for source, digest in entry.sources.items())
    environment: dict[str, object] = dict(current_surroundings().environment)
    environment[_ALL_NAMES] = sorted(environment)
    current &= all(_text_digest(environment.get(n)) == each for n, each in entry.variables.items())
    return entry if intact and current else None


def _stamps(files: Sequence[ScratchFile]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
