"""Joining a running Ray cluster, and learning what it has."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import NamedTuple

import ray

from fastmr.errors import JobError


class Seat(NamedTuple):
    """One core of a node."""

    node: str
    address: str
    memory: int  # the core's share of the node's


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A connection that the user opened is used as it is, and left open."""
    if ray.is_initialized():
        yield
        return
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address or "auto", logging_level=logging.ERROR)
    except ConnectionError:
        raise JobError(
            f"found no Ray cluster{f' at {address}' if address else ''}. Start one with "
            "`ray start --head`, and `ray start --address HEAD:6379` on each other machine; "
            "then run the job on one of them, or name the head with --address"
        ) from None
    if threading.current_thread() is threading.main_thread() and on_terminate is not None:
        signal.signal(signal.SIGTERM, on_terminate)  # Ray put its own there
    try:
        yield
    finally:
        ray.shutdown()


def all_seats() -> list[Seat]:
    """A core from each node in turn, so that any first few are spread over the cluster."""
    by_node = []
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        cores = int(node["Resources"].get("CPU", 0)) if node["Alive"] else 0
        memory = int(node["Resources"].get("memory", 0)) // max(cores, 1)
        by_node.append([Seat(node["NodeID"], node["NodeManagerAddress"], memory)] * cores)
    seats = [seat for turn in zip_longest(*by_node) for seat in turn if seat]
    if not seats:
        raise JobError("the Ray cluster has no node with a CPU")
    return seats
