"""A progress bar, for work that proves long."""

import time
from typing import Any

from fastmr.engine.tasks import Progress

_PATIENCE_SECONDS = 1.0


class ProgressBar(Progress):
    def __init__(self, shown: bool) -> None:
        self._shown_from = time.monotonic() + _PATIENCE_SECONDS if shown else float("inf")
        self._bar: Any = None
        self._phase, self._total = "", 0

    def start(self, phase: str, total: int) -> None:
        self.close()
        self._phase, self._total = phase, total

    def update(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() > self._shown_from and done < self._total:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._phase,
                total=self._total,
                initial=done,
                unit="B",
                unit_scale=True,
                leave=False,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
