"""A job's settings, as tasks read them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

_REQUIRED: Any = object()


class Conf(Mapping[str, Any]):
    """A read-only mapping, whose getters also convert the strings that `-D` gives.

    Without a default, a getter raises KeyError for a setting that is missing.
    """

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self._settings = dict(settings or {})

    def __getitem__(self, name: str) -> Any:
        return self._settings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)

    def __repr__(self) -> str:
        return f"Conf({list(self)})"  # names only: a value may be a credential

    def get_int(self, name: str, default: int = _REQUIRED) -> int:
        return self._convert(name, default, _to_int, "an integer")

    def get_float(self, name: str, default: float = _REQUIRED) -> float:
        return self._convert(name, default, float, "a number")

    def get_bool(self, name: str, default: bool = _REQUIRED) -> bool:
        return self._convert(name, default, _to_bool, "true or false")

    def get_list(self, name: str, default: list[Any] = _REQUIRED) -> list[Any]:
        """A string is cut at commas; its items are trimmed, and empty ones dropped."""
        return self._convert(name, default, _to_list, "a list")

    def _convert[T](self, name: str, default: T, convert: Callable[[Any], T], kind: str) -> T:
        if name not in self and default is not _REQUIRED:
            return default
        value = self[name]
        try:
            return convert(value)
        except KeyError, TypeError, ValueError:
            raise ValueError(f"the setting {name} should be {kind}, not {value!r}") from None


def _to_int(value: Any) -> int:
    return int(str(value), 16 if "x" in str(value).lower() else 10)


def _to_bool(value: Any) -> bool:
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    return words[str(value).strip().lower()]


def _to_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return list(value)
