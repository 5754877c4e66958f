"""mrjob.protocol: how a pair becomes a line, and back."""

import json
from typing import Any


class _Coding:
    """One object as bytes, and back."""

    def _encode(self, item: Any) -> bytes:
        raise NotImplementedError

    def _decode(self, text: bytes) -> Any:
        raise NotImplementedError


class _Json(_Coding):
    def _encode(self, item: Any) -> bytes:
        return json.dumps(item).encode()

    def _decode(self, text: bytes) -> Any:
        return json.loads(text.decode())


class _Pickle(_Coding):
    def _encode(self, item: Any) -> bytes:
        import pickle

        return pickle.dumps(item).decode("latin-1").encode("unicode_escape")

    def _decode(self, text: bytes) -> Any:
        import pickle

        return pickle.loads(text.decode("unicode_escape").encode("latin-1"))


class _Repr(_Coding):
    def _encode(self, item: Any) -> bytes:
        return repr(item).encode()

    def _decode(self, text: bytes) -> Any:
        import ast

        return ast.literal_eval(text.decode())


class _KeyAndValue(_Coding):
    def read(self, line: bytes) -> tuple[Any, Any]:
        key, value = line.split(b"\t", 1)
        return self._decode(key), self._decode(value)

    def write(self, key: Any, value: Any) -> bytes:
        return self._encode(key) + b"\t" + self._encode(value)


class _ValueOnly(_Coding):
    def read(self, line: bytes) -> tuple[Any, Any]:
        return None, self._decode(line)

    def write(self, key: Any, value: Any) -> bytes:
        return self._encode(value)


class JSONProtocol(_Json, _KeyAndValue):
    pass


class JSONValueProtocol(_Json, _ValueOnly):
    pass


class PickleProtocol(_Pickle, _KeyAndValue):
    pass


class PickleValueProtocol(_Pickle, _ValueOnly):
    pass


class ReprProtocol(_Repr, _KeyAndValue):
    pass


class ReprValueProtocol(_Repr, _ValueOnly):
    pass


class BytesProtocol:
    """None is left out, with the tab."""

    def read(self, line: bytes) -> tuple[Any, Any]:
        key, tab, value = line.partition(b"\t")
        return key, value if tab else None

    def write(self, key: Any, value: Any) -> bytes:
        return b"\t".join([side for side in (key, value) if side is not None])


class BytesValueProtocol:
    def read(self, line: bytes) -> tuple[Any, Any]:
        return None, line

    def write(self, key: Any, value: bytes) -> bytes:
        return value


_latin_lines = 0  # in this process so far


def _as_text(line: bytes) -> str:
    """The fallback is part of mrjob's text protocols."""
    global _latin_lines
    try:
        return line.decode()
    except UnicodeDecodeError:
        _latin_lines += 1
        return line.decode("latin-1")


class TextProtocol:
    """None is left out, with the tab."""

    def read(self, line: bytes) -> tuple[Any, Any]:
        key, tab, value = _as_text(line).partition("\t")
        return key, value if tab else None

    def write(self, key: Any, value: Any) -> bytes:
        return "\t".join([side for side in (key, value) if side is not None]).encode()


class TextValueProtocol:
    def read(self, line: bytes) -> tuple[Any, Any]:
        return None, _as_text(line)

    def write(self, key: Any, value: str) -> bytes:
        return value.encode()


RawProtocol, RawValueProtocol = TextProtocol, TextValueProtocol
# mrjob's protocols for other JSON libraries differ only in spelling; these spell as `json` does.
StandardJSONProtocol = SimpleJSONProtocol = JSONProtocol
RapidJSONProtocol = UltraJSONProtocol = JSONProtocol
StandardJSONValueProtocol = SimpleJSONValueProtocol = JSONValueProtocol
RapidJSONValueProtocol = UltraJSONValueProtocol = JSONValueProtocol
