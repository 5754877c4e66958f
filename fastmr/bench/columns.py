"""Makes text from NumPy columns, fast enough for gigabytes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.bytes_]
Random = np.random.Generator
_ROWS_AT_ONCE = 500_000


def join(*columns: Column | bytes) -> bytes:
    """Row by row, each column's item; plain bytes stand for a column of them."""
    rows = max(len(column) for column in columns if not isinstance(column, bytes))
    grids = [
        np.ascontiguousarray(np.broadcast_to(column, rows)).view(np.uint8).reshape(rows, -1)
        for column in columns
    ]
    return np.hstack(grids).tobytes().translate(None, b"\0")  # NumPy pads items with zeros


def integers(values: NDArray[np.int64]) -> Column:
    """Numbers from 0 up, in decimal."""
    powers = 10 ** np.arange(len(str(values.max())))[::-1]
    digits = (values[:, None] // powers % 10 + ord("0")).astype(np.uint8)
    digits[:, :-1][values[:, None] < powers[:-1]] = 0
    return digits.view(f"S{len(powers)}").ravel()


def vocabulary(random: Random, count: int, shortest: int = 2, longest: int = 12) -> Column:
    """Distinct lower-case words. As in a language, the early ones tend to be short."""
    draws = count + count // 2 + 100
    typical = shortest + (longest - shortest) * np.log1p(np.arange(draws)) / np.log(draws) * 0.7
    lengths = np.clip(np.rint(random.normal(typical, 1.5)), shortest, longest)
    letters = random.integers(ord("a"), ord("z") + 1, (draws, longest), np.uint8)
    letters[np.arange(longest) >= lengths[:, None]] = 0
    words = letters.view(f"S{longest}").ravel()
    return words[np.sort(np.unique(words, return_index=True)[1])[:count]]


def zipf_ranks(random: Random, distinct: int, count: int) -> NDArray[np.int64]:
    """Rank r comes with a chance of about 1 / (r + 1)."""
    ranks: NDArray[np.int64] = ((distinct + 1) ** random.random(count)).astype(np.int64) - 1
    return ranks


def write_rows(path: str, rows: int, make: Callable[[int], Sequence[Column | bytes]]) -> None:
    """`make(count)` gives the columns of the next `count` rows."""
    with open(path, "wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            file.write(join(*make(min(_ROWS_AT_ONCE, rows - start))))
