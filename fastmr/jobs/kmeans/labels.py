"""Brings the points' labels from the workers, a bounded stretch at a time."""

import os
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastmr.blocks.rounds import BlockSet
from fastmr.blocks.share import Block
from fastmr.blocks.tables import mapped
from fastmr.engine.run import Run
from fastmr.jobs.kmeans.passes import Aim, Labels, label_block


def all_labels(run: Run, blocks: BlockSet, aim: Aim) -> Labels:
    """In memory, or if that is short, mapped from a file that goes away with the array."""
    count = blocks.shape[0]
    if 4 * count > run.options.memory // 8:
        path = os.path.join(run.scratch.path, "labels")
        with open(path, "wb") as file:
            file.writelines(part.astype(np.int32).data for part in blocks.stream(label_block, aim))
        return mapped(path, 0, 4 * count, np.int32, writable=True)
    return np.concatenate(list(blocks.stream(label_block, aim)), dtype=np.int32)


def label_lines(blocks: BlockSet, aim: Aim) -> Iterator[bytes]:
    lines = np.array([b"%d\n" % label for label in range(len(aim.centroids))])
    return blocks.stream(_lines, aim, lines)


def _lines(block: Block, aim: Aim, lines: NDArray[np.bytes_]) -> bytes:
    padded: bytes = lines.take(label_block(block, aim)).tobytes()
    return padded.translate(None, b"\0")  # NumPy's padding
