"""A digest of a job's code and data that is the same in every process."""

import hashlib
from types import CodeType
from typing import Any

import cloudpickle

from fastmr.engine.code_pickler import CodePickler
from fastmr.engine.faithful_pickler import annotations_of
from fastmr.formats import storage
from fastmr.formats.base import Split

# These differ from one process to the next, and follow from the rest of a class.
_DERIVED = {"__dict__", "__weakref__", "_abc_impl", "__slotnames__"}
# Where a class stands in its file does not matter, nor whether its annotations have been read.
_IGNORED = _DERIVED | {"__firstlineno__", "__annotate_func__", "__annotations_cache__"}


class _Hasher:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.write = self.hash.update


class _Digester(CodePickler):
    """Its pickles are never loaded, so they only need to differ when the values do."""

    def persistent_id(self, value: Any) -> object:
        if type(value) in (set, frozenset):  # their order depends on the hash seed
            return sorted(map(fingerprint, value))
        if type(value) is str:  # keeps it out of the memo, as interning varies
            return value.encode("utf-8", "surrogatepass")
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Split) and value.path:
            return Split, (), (vars(value) | {"notes": None}, storage.version(value.path))
        if isinstance(value, CodeType):  # where a function stands in its file does not matter
            value = value.replace(co_firstlineno=1, co_filename="", co_linetable=b"")
            return cloudpickle.Pickler.dispatch_table[CodeType](value)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:  # it has a random tag
            members = {name: item for name, item in vars(value).items() if name not in _IGNORED}
            return str, (value.__qualname__,), (value.__bases__, members, annotations_of(value))
        return reduced


def fingerprint(value: object) -> bytes:
    hasher = _Hasher()
    _Digester(hasher, {}).dump(value)
    return hasher.hash.digest()
