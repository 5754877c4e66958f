"""Runs tasks on a Ray cluster. The driver holds only references to scratch files."""

import os
import pickle
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from fastmr.engine.cluster import luggage, node
from fastmr.engine.cluster.connection import Seat
from fastmr.engine.cluster.node import CHUNK_BYTES, Outcome, SealedTask, Shipment, Site
from fastmr.engine.scratch import unique_name
from fastmr.engine.tasks import Done, Task, scratch_files_in
from fastmr.errors import JobError

_RETRIES = 10  # of a task whose node was lost, and of each rebuilding of its files
_CLEAN_UP_SECONDS = 30
_MAX_PATHS_CHECKED = 100

_perform: Any = ray.remote(num_cpus=1, max_retries=_RETRIES)(node.perform)
# These hold no core, so they cannot keep Ray from rebuilding the files that they wait for.
_Resident: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=_RETRIES)(node.Resident)
_first_unseen: Any = ray.remote(num_cpus=0)(node.first_unseen)
_remove: Any = ray.remote(num_cpus=0)(node.remove)


def _on(node_id: str) -> dict[str, Any]:
    """Soft: if the node is gone, any other will do."""
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=True)}


class _Flight:
    """A task under way, whose stream gives an outcome and then chunks."""

    def __init__(self, position: int, seat: int) -> None:
        self.position, self.seat = position, seat
        self.outcome: Outcome | None = None
        self.chunks: deque[Any] = deque()


class RayExecutor:
    """`imported_later` and `shared_paths` belong to the run, which goes on adding to them."""

    def __init__(
        self,
        seats: Sequence[Seat],
        site: Site,
        scratch: str,
        workspace: str | None,
        imported_later: set[str],
        shared_paths: list[tuple[str, str]],
    ) -> None:
        self._seats = sorted(seats)  # a node's seats in a row
        self._site, self._scratch, self._workspace = site, scratch, workspace
        self._imported_later, self._shared_paths = imported_later, shared_paths
        self._bags: dict[frozenset[str], Shipment] = {}
        self._files: dict[str, Shipment] = {}
        self._origins: dict[str, str] = {}
        self._residents: dict[int, Any] = {}

    def run(
        self, tasks: Sequence[Task[Any]], workers: int, scratch: str, memory: int
    ) -> Generator[tuple[int, int | Done]]:
        flights: dict[Any, _Flight] = {}
        try:
            self._check_shared_paths()
            queues, free = self._deal(tasks), set(range(len(self._seats)))
            while flights or any(queues):
                for seat in sorted(free):
                    if (position := self._take(tasks, queues, seat, free)) is not None:
                        free.remove(seat)
                        flights[self._launch(tasks[position], seat, memory)] = _Flight(
                            position, seat
                        )
                [stream], _ = ray.wait(list(flights))
                if done := self._follow(stream, flights[stream]):
                    free.add(flights[stream].seat)
                    yield flights.pop(stream).position, done
        except RayError as error:
            raise JobError(f"Ray could not run the job: {error}") from None
        finally:
            for stream in flights:
                ray.cancel(stream.completed())

    def _deal(self, tasks: Sequence[Task[Any]]) -> list[deque[int]]:
        """Neighbouring tasks go to one node, where their runs can be merged before they move."""
        queues: list[deque[int]] = [deque() for _ in self._seats]
        nodes = [seat.node for seat in self._seats]
        for position, task in enumerate(tasks):
            seat = position * len(nodes) // len(tasks)
            if task.affinity is not None:
                seat = task.affinity % len(nodes)
            elif task.beside and (origin := self.origin_of(task.beside)) in nodes:
                seat = nodes.index(origin) + position % nodes.count(origin)
            queues[seat].append(position)
        return queues

    def _take(
        self, tasks: Sequence[Task[Any]], queues: list[deque[int]], seat: int, free: set[int]
    ) -> int | None:
        """The seat's own next task, or else the last of a busy seat's, if that may move."""
        if queues[seat]:
            return queues[seat].popleft()
        for other in sorted(set(range(len(queues))) - free, key=lambda n: -len(queues[n])):
            last = tasks[queues[other][-1]] if queues[other] else None
            same_node = self._seats[other].node == self._seats[seat].node
            if last and last.affinity is None and (same_node or not last.beside):
                return queues[other].pop()
        return None

    def _launch(self, task: Task[Any], seat: int, memory: int) -> Any:
        inputs = [self._shipment(path) for path in scratch_files_in(task)]
        arguments = self._site, self._bag(), SealedTask(task), inputs, memory
        place = _on(self._seats[seat].node)
        if task.affinity is None:
            return _perform.options(name=str(task), **place).remote(*arguments)
        if seat not in self._residents:
            self._residents[seat] = _Resident.options(**place).remote()
        return self._residents[seat].perform.remote(*arguments)

    def _follow(self, stream: Any, flight: _Flight) -> Done | None:
        """Take the stream's next item. At its end, file the chunks and give the result."""
        item = next(stream, None)
        if item is not None and flight.outcome:
            flight.chunks.append(item)
        elif item is not None:
            flight.outcome = node.get(item)
        else:
            return self._land(stream, flight)
        return None

    def _land(self, stream: Any, flight: _Flight) -> Done:
        if flight.outcome is None:
            ray.get(stream.completed())  # raises what went wrong
        assert flight.outcome is not None
        origin, done, files = flight.outcome
        counts = [-(-size // CHUNK_BYTES) for _, size in files]
        if len(flight.chunks) != sum(counts):
            node.get(flight.chunks[-1] if flight.chunks else stream.completed())
            raise JobError(f"{done.span.name} could not hand over its files")
        for (name, size), count in zip(files, counts, strict=True):
            self._files[name] = Shipment(
                name, size, [flight.chunks.popleft() for _ in range(count)]
            )
            self._origins[name] = origin
        return done._replace(result=pickle.loads(done.result))

    def _shipment(self, path: str) -> Shipment:
        name = os.path.basename(path)
        if name not in self._files:  # then the driver wrote it
            chunks = [ray.put(chunk) for chunk in node.chunks_of(path)]
            self._files[name] = Shipment(name, os.path.getsize(path), chunks)
        return self._files[name]

    def _bag(self) -> Shipment:
        modules = frozenset(self._imported_later)
        if modules not in self._bags:
            path = os.path.join(self._scratch, unique_name("luggage-"))
            luggage.pack(path, self._workspace, modules)
            self._bags[modules] = self._shipment(path)
        return self._bags[modules]

    def _check_shared_paths(self) -> None:
        """Of many files, an even sample with the last, which is the output."""
        paths = self._shared_paths[:: -(len(self._shared_paths) // _MAX_PATHS_CHECKED + 1)]
        self._shared_paths.clear()
        addresses = {seat.node: seat.address for seat in self._seats} if paths else {}
        answers = [_first_unseen.options(**_on(each)).remote(paths) for each in addresses]
        for address, unseen in zip(addresses.values(), ray.get(answers), strict=True):
            if unseen:
                raise JobError(
                    f"the node at {address} cannot see {unseen}. On a cluster, input and output "
                    "must be on S3, HDFS or a mount that all nodes share"
                )

    def origin_of(self, path: str) -> str | None:
        """The node that wrote a scratch file."""
        return self._origins.get(os.path.basename(path))

    def fetch(self, path: str) -> None:
        try:
            node.receive(self._shipment(path), self._scratch)
        except RayError as error:
            raise JobError(f"Ray could not deliver the job's output: {error}") from None

    def discard(self, paths: Iterable[str]) -> None:
        names = [os.path.basename(path) for path in paths]
        for name in names:
            self._files.pop(name, None)
        if names:
            self._remove_everywhere(names)

    def close(self) -> None:
        for resident in self._residents.values():
            ray.kill(resident)
        self._files.clear()
        with suppress(RayError):  # what stays is swept by a later run
            ray.get(self._remove_everywhere(None), timeout=_CLEAN_UP_SECONDS)

    def _remove_everywhere(self, names: list[str] | None) -> list[Any]:
        nodes = {seat.node for seat in self._seats} | set(self._origins.values())
        return [_remove.options(**_on(each)).remote(self._site, names) for each in nodes]
