"""Cuts the input into splits, and packs consecutive splits into map tasks."""

from collections.abc import Sequence

from fastmr.engine.options import Options
from fastmr.engine.plan import Source
from fastmr.formats.base import InputFormat, Split

MIN_SPLIT_BYTES = 1 << 20
MAX_TASK_BYTES = 1 << 30
_OPEN_COST_BYTES = 16 << 10
_COMPRESSION_RATIO = 4

Share = list[tuple[int, Split]]  # one task's splits, each with the number of its source


def work_in(split: Split) -> int:
    """About as many bytes of plain text as would take the same time."""
    size = split.end - split.start
    return size * (_COMPRESSION_RATIO if split.compressed else 1) + _OPEN_COST_BYTES


def total_work(sources: Sequence[Source]) -> int:
    return sum(work_in(file) for source in sources for file in source.files)


def share_out(
    sources: Sequence[Source], default_format: InputFormat, options: Options, waves: int
) -> list[Share]:
    """About `waves` tasks for each worker, unless `split_size` says how large they are."""
    total = total_work(sources)
    waves = max(waves if options.workers > 1 else 1, -(-total // options.workers // MAX_TASK_BYTES))
    tasks = options.workers * waves
    # Several files share out evenly only in pieces well below a task's size.
    pieces = tasks if sum(len(source.files) for source in sources) == 1 else 8 * tasks
    even = max(total // pieces + 1, MIN_SPLIT_BYTES)
    splits: Share = []
    for number, source in enumerate(sources):
        reader = source.format or default_format
        for file in source.files:
            # Records in memory may each stand for much work, so even a few are shared.
            size = options.split_size or (even if file.path else file.size // tasks + 1)
            splits += [(number, split) for split in reader.splits(file, size)]
    return _pack(splits, options.split_size, tasks)


def _pack(splits: Share, split_size: int | None, tasks: int) -> list[Share]:
    """Each split goes to the task in whose stretch of the input its middle lies."""
    sizes = [split.end - split.start if split_size else work_in(split) for _, split in splits]
    stretch = split_size or sum(sizes) // tasks + 1
    shares: dict[int, Share] = {}
    before = 0
    for entry, size in zip(splits, sizes, strict=True):
        shares.setdefault((before + size // 2) // stretch, []).append(entry)
        before += size
    return list(shares.values())
