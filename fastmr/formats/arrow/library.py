"""pyarrow is an extra, and slow to import."""

from typing import Any

from fastmr.errors import missing_extra


def require_pyarrow() -> None:
    """Without importing it."""
    from importlib.util import find_spec

    if find_spec("pyarrow") is None:
        raise missing_extra("parquet", "Parquet, Arrow or a batch mapper")


def load_pyarrow() -> Any:
    try:
        import pyarrow
    except ImportError:
        require_pyarrow()
        raise
    return pyarrow
