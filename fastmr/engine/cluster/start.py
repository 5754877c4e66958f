"""Puts a run on a cluster."""

import os
from contextlib import closing
from typing import TYPE_CHECKING

from fastmr.engine.executors.surroundings import current_surroundings
from fastmr.engine.options import MIN_TASK_MEMORY
from fastmr.engine.scratch import SCRATCH_PREFIX, unique_name
from fastmr.engine.session import Session
from fastmr.errors import UsageError, missing_extra

if TYPE_CHECKING:
    from fastmr.engine.cluster.executor import RayExecutor
    from fastmr.engine.run import Run


def start_cluster(run: Run, workspace: str | None, imported_later: set[str]) -> RayExecutor:
    """Also sizes the run's options for the cluster, where the user left them open."""
    if run.options.resume:
        raise UsageError("resume is for the local executor; a cluster recovers by itself")
    if (run.options.address or os.environ.get("RAY_ADDRESS", "")).startswith("ray://"):
        raise UsageError("Ray Client cannot stream results; run the job on a node of the cluster")
    try:
        from fastmr.engine.cluster.connection import all_seats, connected
    except ModuleNotFoundError:
        raise missing_extra("ray", "the Ray executor") from None
    from fastmr.engine.cluster.executor import RayExecutor
    from fastmr.engine.cluster.node import Site

    options, session = run.options, Session.current()
    (session.cleanup if session else run.cleanup).enter_context(connected(options.address))
    seats = all_seats()[: options.given.get("workers")]
    memory = options.memory
    if options.given.get("memory") is None:
        memory = len(seats) * max(min(seat.memory for seat in seats) // 2, MIN_TASK_MEMORY)
    seats = seats[: max(memory // MIN_TASK_MEMORY, 1)]
    run.options = run.planning = options._replace(workers=len(seats), memory=memory)
    name = unique_name(SCRATCH_PREFIX)
    here = current_surroundings()._replace(environment={})  # it may hold credentials
    site = Site(name, options.tmp if options.given.get("tmp") else None, here)
    executor = RayExecutor(
        seats, site, run.scratch.path, workspace, imported_later, run.shared_paths
    )
    return run.cleanup.enter_context(closing(executor))
