"""What runs on a node.

Ray's worker only carries files. The task itself runs in a worker of ours, as it does locally,
so it has the same hash seed, retries and messages.

A node's scratch folder is a cache: each file in it is also a row of Ray objects.
"""

import os
import pickle
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import ray

from fastmr.engine import machine
from fastmr.engine.cluster import luggage
from fastmr.engine.executors.pool import WorkerPool
from fastmr.engine.executors.surroundings import Surroundings, current_surroundings
from fastmr.engine.scratch import SCRATCH_PREFIX, check_private, occupy, sweep, unique_name
from fastmr.engine.tasks import NODE_SCRATCH, Attempt, Done, Task, scratch_files_in
from fastmr.errors import FastmrError, JobError, as_job_error
from fastmr.formats.storage import as_location

CHUNK_BYTES = 16 << 20


class Site(NamedTuple):
    """Where a run's tasks work on each node."""

    name: str  # of the scratch folder
    tmp: str | None  # its parent; by default the node's own choice
    surroundings: Surroundings  # the driver's; its folder is used if the node has it

    @property
    def scratch(self) -> str:
        return os.path.join(self.tmp or machine.scratch_parent(), self.name)


class Shipment(NamedTuple):
    """A scratch file, as Ray objects. They are fetched only where the file is missing."""

    name: str
    size: int
    chunks: list[Any]


class Outcome(NamedTuple):
    node: str
    done: Done  # its result is pickled
    files: list[tuple[str, int]]  # the names and sizes of those whose chunks follow


class SealedTask(Task[tuple[bytes, list[str]]]):
    """A task that only our own worker unpickles, as only there can its imports be met."""

    def __init__(self, task: Task[Any]) -> None:
        self._data, self._name = pickle.dumps(task, pickle.HIGHEST_PROTOCOL), str(task)
        self.isolated = task.isolated

    def __str__(self) -> str:
        return self._name

    def run(self, attempt: Attempt) -> tuple[bytes, list[str]]:
        result = pickle.loads(self._data).run(attempt)
        return pickle.dumps(result), [os.path.basename(path) for path in scratch_files_in(result)]


_pools: dict[str, WorkerPool] = {}  # at most one: that of the latest run
_locks: list[int] = []  # likewise


def perform(
    site: Site, bag: Shipment, task: SealedTask, inputs: Sequence[Shipment], memory: int
) -> Iterator[Outcome | FastmrError | bytes]:
    """Yields the outcome, and then the chunks of each new file, which Ray can so rebuild."""
    try:
        _move_into(scratch := site.scratch)
        pool = _pool(site, _unpacked(bag, scratch))
        for shipment in inputs:
            receive(shipment, scratch)
        *_, (_, done) = pool.run([task], 1, scratch, memory)
        assert isinstance(done, Done)
        result, names = done.result
        new = [name for name in names if all(name != each.name for each in inputs)]
        paths = [os.path.join(scratch, name) for name in new]
        node = ray.get_runtime_context().get_node_id()
        sizes = list(zip(new, map(os.path.getsize, paths), strict=True))
        yield Outcome(node, done._replace(result=result), sizes)
        for path in paths:
            yield from chunks_of(path)
    except (FastmrError, OSError) as error:
        yield as_job_error(error)


class Resident:
    """As an actor, it gives tasks that have an affinity the same worker each time."""

    def perform(self, *arguments: Any) -> Iterator[Outcome | FastmrError | bytes]:
        yield from perform(*arguments)


def chunks_of(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def get(reference: Any) -> Any:
    """An item that `perform` yielded. Even a chunk may be an error, if its task ran again."""
    item = ray.get(reference)
    if isinstance(item, FastmrError):
        raise item
    return item


def receive(shipment: Shipment, folder: str) -> str:
    """One chunk at a time, which bounds the data in flight."""
    path = os.path.join(folder, shipment.name)
    if not os.path.exists(path):
        with open(os.path.join(folder, unique_name("arriving-")), "xb") as file:
            for chunk in shipment.chunks:
                file.write(get(chunk))
            if file.tell() != shipment.size:
                raise JobError(
                    "a node was lost, and a task gave other output the second time; "
                    "a job must be deterministic to recover"
                )
        os.rename(file.name, path)
    return path


def _move_into(scratch: str) -> None:
    """The lock outlasts the task, or another job on this node would sweep the idle folder.

    It ends with Ray's worker, so a later run does sweep what a killed driver left.
    """
    _locks.append(occupy(scratch))
    while _locks[1:]:
        os.close(_locks.pop(0))
    check_private(scratch)


def _unpacked(bag: Shipment, scratch: str) -> str:
    folder = os.path.join(scratch, f"{bag.name}-unpacked")
    if not os.path.exists(folder):
        sweep(os.path.dirname(scratch), SCRATCH_PREFIX)
        unfinished = os.path.join(scratch, unique_name("unpacking-"))
        os.mkdir(unfinished)
        luggage.unpack(receive(bag, scratch), unfinished)
        with suppress(OSError):  # another task here was first
            os.rename(unfinished, folder)
    return folder


def _pool(site: Site, unpacked: str) -> WorkerPool:
    # A worker's folder is gone if it was swept, and its modules are stale in another run.
    key = f"{unpacked}:{os.stat(unpacked).st_ino}"
    if key not in _pools:
        while _pools:
            _pools.popitem()[1].close()
        workspace = os.path.join(unpacked, luggage.WORKSPACE)
        folder = next(filter(os.path.isdir, [workspace, site.surroundings.folder, unpacked]))
        here = current_surroundings()
        _pools[key] = WorkerPool(
            here._replace(
                folder=folder,
                import_path=[os.path.join(unpacked, luggage.CODE), *here.import_path, workspace],
                environment=here.environment | {NODE_SCRATCH: os.path.dirname(unpacked)},
                arguments=site.surroundings.arguments,
                decimal_context=site.surroundings.decimal_context,
                locale=site.surroundings.locale,
            )
        )
    return _pools[key]


def first_unseen(paths: Sequence[tuple[str, str]]) -> str | None:
    """Of (path, what to call it), the first that this node cannot reach."""
    for path, name in paths:
        location = as_location(path)
        try:
            if location.stat() is None and location.store.is_local:  # S3 has no empty folders
                return name
        except (FastmrError, OSError) as error:
            return f"{name} ({as_job_error(error)})"
    return None


def remove(site: Site, names: Sequence[str] | None) -> None:
    """Some of the run's scratch files, or for None its whole folder."""
    if names is None:
        shutil.rmtree(site.scratch, ignore_errors=True)
    for name in names or ():
        with suppress(FileNotFoundError):
            os.remove(os.path.join(site.scratch, name))
