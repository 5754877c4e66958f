"""Python evaluates annotations only when asked, so a script's may name what is not there."""

import sys

import pytest

from fastmr.engine.fingerprint import fingerprint
from tests.support import run

START = """
import dataclasses, typing, fastmr
if typing.TYPE_CHECKING:
    from collections.abc import Iterator
"""
END = """
print(*fastmr.Job(mapper).run(fastmr.Records([(1, "a")])))
"""
SCRIPTS = {
    "missing name": """
def mapper(key: int, value: str) -> Iterator[tuple[int, str]]:
    yield key, value
""",
    "missing name in classes": """
import threading
UNPICKLABLE = threading.Lock()
@dataclasses.dataclass
class Row:
    text: str
    more: Iterator[Row] | None = None
class Link(typing.NamedTuple):
    row: Row
    after: Link | None = None
class mapper(fastmr.Mapper):
    seen: Iterator[int]
    def map(self, key, value, context) -> Iterator[tuple[int, str]]:
        yield key, Link(Row(value)).row.text
""",
    "aliases and type parameters": """
type Tree[T] = T | list[Tree[T]]
class Box[T]:
    def __init__(self, item: T):
        self.item = item
def mapper[T](key: int, value: Tree[T]):
    yield key, Box[str](value).item
""",
    "read in the worker": """
class Row:
    a: int
def mapper(key, value):
    for name, kind in typing.get_type_hints(Row).items():
        yield kind("1"), name
""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_an_annotated_script_runs(write, name):
    script = write("main.py", START + SCRIPTS[name] + END)
    assert run(sys.executable, script).stdout == b"(1, 'a')\n"


def defined(source, name):
    namespace = {"__name__": "script"}
    exec(source, namespace)
    return namespace[name]


def test_sending_a_function_leaves_its_annotations_unevaluated():
    function = defined("def f(x: Later): pass", "f")
    fingerprint(function)
    function.__globals__["Later"] = int
    assert function.__annotations__ == {"x": int}


def test_a_fingerprint_follows_annotations_but_not_the_place_in_the_file():
    source = "class Row:\n    a: int"
    row = defined(source, "Row")
    first = fingerprint(row)
    assert fingerprint(row) == fingerprint(defined("\n\n" + source, "Row")) == first
    assert fingerprint(defined(source.replace("int", "str"), "Row")) != first
