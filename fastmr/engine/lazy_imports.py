"""Python 3.15's `lazy import` binds a placeholder, which a look in the module's dict finds."""

from contextlib import suppress
from typing import Any


def resolve(namespace: dict[str, Any], name: str) -> Any:
    """The global's value, imported and bound as its first use would do."""
    if type(namespace[name]).__name__ == "lazy_import":
        with suppress(ImportError):  # code that never uses it may still run
            namespace[name] = namespace[name].resolve()
    return namespace[name]
