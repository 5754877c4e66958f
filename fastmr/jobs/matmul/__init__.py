"""Multiplies two matrices, as a join on the inner index."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastmr.jobs.matmul.api import matmul

__all__ = ["matmul"]


def __getattr__(name: str) -> Any:
    """A worker imports this package for its tasks, and should not wait for the driver's code."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fastmr.jobs.matmul.api import matmul

    return matmul
