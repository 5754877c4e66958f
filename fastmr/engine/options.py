"""The options of one run, checked and completed from the machine."""

import operator
import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict

from fastmr.conf import Conf
from fastmr.engine import machine
from fastmr.engine.tasks import Progress
from fastmr.engine.workspace import Files, name_files
from fastmr.errors import UsageError

MIN_TASK_MEMORY = 8 << 20
INTERPRETER_BYTES = 40 << 20
EXECUTORS = ("local", "inline", "ray")


class RunOptions(TypedDict, total=False):
    """The keywords of `Job.run` and of the built-in jobs."""

    workers: int | None
    memory: int | str | None
    tmp: str | os.PathLike[str] | None
    split_size: int | str | None
    overwrite: bool
    resume: bool
    max_bad_records: int
    executor: str
    address: str | None
    conf: Mapping[str, Any] | None
    files: Files
    limit: int | None
    progress: Progress | None


class Options(NamedTuple):
    workers: int
    memory: int
    tmp: str
    split_size: int | None
    overwrite: bool
    resume: bool
    max_bad_records: int
    executor: str
    address: str | None
    conf: Conf
    files: dict[str, str]
    limit: int | None
    progress: Progress
    given: RunOptions  # as the user wrote them

    @property
    def task_memory(self) -> int:
        return self.memory // self.workers


def parse_size(size: int | float | str, name: str) -> int:
    """Bytes, from a number or from text like 512M, 1.5GB or 64KiB. Units are powers of 1024."""
    text = str(size).strip().upper().removesuffix("B").removesuffix("I")
    power = "KMGT".find(text[-1:] or "?") + 1
    try:
        count = int(float(text[:-1] if power else text) * 1024**power)
    except OverflowError, ValueError:
        count = 0
    if count < 1:
        raise UsageError(f"{name} should be a size such as 512M, not {size!r}")
    return count


def whole_number(value: Any, name: str, lowest: int) -> int:
    if not hasattr(value, "__index__") or value < lowest:
        raise UsageError(f"{name} should be a whole number from {lowest} up, not {value!r}")
    return operator.index(value)


def settle_options(given: RunOptions) -> Options:
    if unknown := given.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"unknown run option {min(unknown)!r}")
    workers, memory = _share_machine(given.get("workers"), given.get("memory"))
    split_size, limit = given.get("split_size"), given.get("limit")
    executor = given.get("executor", "local")
    if executor not in EXECUTORS:
        raise UsageError(f"the executor should be one of {', '.join(EXECUTORS)}, not {executor!r}")
    if given.get("address") and executor != "ray":
        raise UsageError("an address is for the executor ray")
    tmp = given.get("tmp") or machine.scratch_parent()
    if not tmp:
        raise UsageError("found no folder on disk for scratch files; name one with tmp or --tmp")
    return Options(
        workers=workers,
        memory=memory,
        tmp=os.path.abspath(tmp),
        split_size=None if split_size is None else parse_size(split_size, "split_size"),
        overwrite=given.get("overwrite", False),
        resume=given.get("resume", False),
        max_bad_records=whole_number(given.get("max_bad_records", 0), "max_bad_records", 0),
        executor=executor,
        address=given.get("address"),
        conf=Conf(given.get("conf")),
        files=name_files(given.get("files", ())),
        limit=None if limit is None else whole_number(limit, "limit", 0),
        progress=given.get("progress") or Progress(),
        given=given,
    )


def _share_machine(workers: int | None, memory: int | str | None) -> tuple[int, int]:
    count = machine.cores() if workers is None else whole_number(workers, "workers", 1)
    if memory is None:
        # Half, which leaves room for the user's own objects and for the page cache.
        half = machine.memory() // 2
        if workers is None:
            count = max(1, min(count, half // (INTERPRETER_BYTES + MIN_TASK_MEMORY)))
        budget = max(half - count * INTERPRETER_BYTES, count * MIN_TASK_MEMORY)
    else:
        budget = parse_size(memory, "memory")
    # A tiny budget is served by fewer workers, never by starving each of them.
    return max(1, min(count, budget // MIN_TASK_MEMORY, machine.most_workers())), budget
