"""mrjob.util: the helpers that jobs and their drivers import."""

import logging
import shlex
from collections.abc import Iterable
from typing import IO

from fastmr.hadoop.mrjob.runner import to_lines

__all__ = ["cmd_line", "log_to_null", "log_to_stream", "to_lines"]


def cmd_line(args: Iterable[object]) -> str:
    return shlex.join(map(str, args))


def log_to_null(name: str | None = None) -> None:
    logging.getLogger(name).addHandler(logging.NullHandler())


def log_to_stream(
    name: str | None = None,
    stream: IO[str] | None = None,
    format: str | None = None,
    level: int | None = None,
    debug: bool = False,
) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter(format))
    logger = logging.getLogger(name)
    logger.setLevel(level or (logging.DEBUG if debug else logging.INFO))
    logger.addHandler(handler)
