"""How jobs keep out of each other's commits on a store that has no locks.

A job puts a file in the folder, and makes it grow for as long as it lives. Of two that do so at
once, at least one sees the other's. A file that stays as it is belongs to a dead job.
"""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from fastmr.errors import JobError
from fastmr.formats.storage import Entry, Location

RENEW_SECONDS = 2.0
HOLD_SECONDS = 20.0  # a job that could not renew its claim for so long gives it up
DEAD_SECONDS = 30.0  # so the others can be sure by now


class Claim:
    """Renews `file`, by way of the path `local`, for the length of a `with`."""

    def __init__(self, file: Location, local: str) -> None:
        self._file, self._local = file, local
        self._renewed = time.time()  # this clock also runs while the machine sleeps
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing)

    def __enter__(self) -> Self:
        self._renew()
        self._renewer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._renewer.join()

    def check(self) -> None:
        """Call this before each change to the folder."""
        if time.time() - self._renewed > HOLD_SECONDS:
            raise JobError(f"{self._file.parent} was out of reach for {HOLD_SECONDS:g} s")

    def _renew(self) -> None:
        started = time.time()
        self.check()
        with open(self._local, "ab") as file:
            file.write(b".")
        self._file.store.upload(self._local, self._file)
        self.check()
        self._renewed = started

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            with suppress(JobError):
                self._renew()


def are_dead(claims: Sequence[Entry]) -> bool:
    """Watches them until one changes, or until it is certain that none will."""
    deadline = time.monotonic() + DEAD_SECONDS
    while claims and time.monotonic() < deadline:
        time.sleep(RENEW_SECONDS)
        if any((now := claim.stat()) is None or now.size != claim.size for claim in claims):
            return False
    return True
