"""Sends a worker's log records to its driver, whose handlers are the user's."""

import logging
from collections.abc import Callable
from logging.handlers import QueueHandler
from typing import Any


class _Forwarder(QueueHandler):
    def __init__(self, send: Callable[[object], None]) -> None:
        logging.Handler.__init__(self)
        self._send = send

    def enqueue(self, record: logging.LogRecord) -> None:
        if not _has_own_handler(logging.getLogger(record.name)):
            plain = str | int | float | None
            fields = vars(record).items()
            self._send(
                {name: each if isinstance(each, plain) else str(each) for name, each in fields}
            )


def _has_own_handler(logger: logging.Logger) -> bool:
    """A module that sets one up as it is imported has the same one in the driver."""
    if logger.parent is None:
        return False
    handles = any(not isinstance(each, logging.NullHandler) for each in logger.handlers)
    return handles or _has_own_handler(logger.parent)


def forward_logs(levels: dict[str, int], send: Callable[[object], None]) -> None:
    logging.root.handlers[:] = [_Forwarder(send)]
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def replay(fields: dict[str, Any]) -> None:
    logging.getLogger(fields["name"]).handle(logging.makeLogRecord(fields))
