"""Warm workers, shared by several runs."""

import _thread
import os
from contextlib import ExitStack, closing
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from fastmr.engine.executors.pool import WorkerPool

# Up to this much input, a compiled job gains little from workers.
INLINE_BYTES = 8 << 20

_current: ContextVar[Session | None] = ContextVar("session", default=None)


class Session:
    """Runs inside `with Session():`, on the same thread, share their worker processes."""

    may_fork = False  # for a process of fastmr's own, whose workers run none of the user's Python

    def __init__(self) -> None:
        self._pool: WorkerPool | None = None
        self.cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._token, self._owner = _current.set(self), (os.getpid(), _thread.get_ident())
        return self

    def __exit__(self, *exception: object) -> None:
        _current.reset(self._token)
        self._pool = None
        self.cleanup.close()

    @staticmethod
    def current() -> Session | None:
        """Other threads and forked children may inherit it, but cannot share its pipes."""
        session = _current.get()
        return session if session and session._owner == (os.getpid(), _thread.get_ident()) else None

    @property
    def pool(self) -> WorkerPool:
        from fastmr.engine.executors.pool import WorkerPool

        self._pool = self._pool or self.cleanup.enter_context(closing(WorkerPool()))
        return self._pool
