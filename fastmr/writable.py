"""Hadoop's Writable types, byte for byte.

Jobs see plain Python values; these classes name the types in a file. An instance wraps a
`value`, for a field of your own Writable or for a map's item of a chosen type.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

from fastmr._ext.hadoop import coders
from fastmr._ext.hadoop.coders import Coder
from fastmr._ext.serial.datastream import DataInput, DataOutput, Writable
from fastmr.errors import JobError, UsageError, brief

_IO = "org.apache.hadoop.io."
_BLANK: Any = object()
_coders: dict[type, Coder] = {}

Finder = Callable[[str], Coder]


class Plain(Writable):
    """The base of the types that stand for a plain value."""

    _blank: ClassVar[Callable[[], Any]]

    def __init__(self, value: Any = _BLANK) -> None:
        self.value = type(self)._blank() if value is _BLANK else value

    @classmethod
    def _coder(cls, find: Finder) -> Coder:
        raise NotImplementedError

    def write(self, out: DataOutput) -> None:
        _plain_coder(type(self)).dump(self.value, out)

    def read_fields(self, input: DataInput) -> None:
        self.value = _plain_coder(type(self)).load(input)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plain) and type(other) is type(self) and other.value == self.value

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"

    def __str__(self) -> str:
        return str(self.value)


class _Scalar(Plain):
    _coding: ClassVar[tuple[Any, ...]]  # a Coder class, and its arguments

    @classmethod
    def _coder(cls, find: Finder) -> Coder:
        kind, *arguments = cls._coding
        return kind(cls, *arguments)  # type: ignore[no-any-return]


class NullWritable(_Scalar):
    java_class, _blank, _coding = _IO + "NullWritable", type(None), (coders.NullCoder,)


class BooleanWritable(_Scalar):
    java_class, _blank, _coding = _IO + "BooleanWritable", bool, (coders.BooleanCoder,)


class ByteWritable(_Scalar):
    java_class, _blank, _coding = _IO + "ByteWritable", int, (coders.IntegerCoder, 1)


class ShortWritable(_Scalar):
    java_class, _blank, _coding = _IO + "ShortWritable", int, (coders.IntegerCoder, 2)


class IntWritable(_Scalar):
    java_class, _blank, _coding = _IO + "IntWritable", int, (coders.IntegerCoder, 4)


class LongWritable(_Scalar):
    java_class, _blank, _coding = _IO + "LongWritable", int, (coders.IntegerCoder, 8)


class VIntWritable(_Scalar):
    java_class, _blank, _coding = _IO + "VIntWritable", int, (coders.IntegerCoder, 4, True)


class VLongWritable(_Scalar):
    java_class, _blank, _coding = _IO + "VLongWritable", int, (coders.IntegerCoder, 8, True)


class FloatWritable(_Scalar):
    java_class, _blank, _coding = _IO + "FloatWritable", float, (coders.FloatCoder, 4)


class DoubleWritable(_Scalar):
    java_class, _blank, _coding = _IO + "DoubleWritable", float, (coders.FloatCoder, 8)


class Text(_Scalar):
    java_class, _blank, _coding = _IO + "Text", str, (coders.TextCoder,)


class BytesWritable(_Scalar):
    java_class, _blank, _coding = _IO + "BytesWritable", bytes, (coders.BytesCoder,)


class ArrayWritable(Plain):
    """A list. Its bytes do not say of what, so as in Java a subclass does: set `element_type`."""

    java_class, _blank = _IO + "ArrayWritable", list
    element_type: ClassVar[type[Writable] | None] = None

    @classmethod
    def _coder(cls, find: Finder) -> Coder:
        if cls.element_type is None:
            raise UsageError(
                "an ArrayWritable does not say what its items are: define a subclass "
                "with `element_type` and `java_class`"
            )
        return coders.ArrayCoder(cls, _new_coder(cls.element_type, find))


class MapWritable(Plain):
    """A dict. Each item is written as the default type for its value."""

    java_class, _blank = _IO + "MapWritable", dict

    @classmethod
    def _coder(cls, find: Finder) -> Coder:
        return coders.MapCoder(cls, find, DEFAULT_CODERS)


class SortedMapWritable(MapWritable):
    java_class = _IO + "SortedMapWritable"


_DEFAULTS: dict[type, type[Writable]] = {
    type(None): NullWritable,
    bool: BooleanWritable,
    int: LongWritable,
    float: DoubleWritable,
    str: Text,
    bytes: BytesWritable,
    dict: MapWritable,
}


def _default_class(value: object) -> type[Writable]:
    """What a value is written as, unless a type is named."""
    if isinstance(value, Writable):
        return check_class(type(value))
    if type(value) not in _DEFAULTS:
        raise TypeError(
            f"no Writable is the default for the {type(value).__name__} {brief(value)}; "
            "use a subclass of ArrayWritable for a list or tuple, or a Writable of your own"
        )
    return _DEFAULTS[type(value)]


def check_class(cls: Any) -> type[Writable]:
    """A class that can be named in a file."""
    if not (isinstance(cls, type) and issubclass(cls, Writable)):
        raise UsageError(f"expected a Writable class, such as fastmr.writable.Text, not {cls!r}")
    if not cls.java_class:
        raise UsageError(f'{cls.__name__} needs its name in Java: java_class = "com.example.Name"')
    return cls


def named_classes(base: type[Writable] = Writable) -> Iterator[type[Writable]]:
    """All that have a Java name of their own, in order of definition and after their bases."""
    for cls in base.__subclasses__():
        if vars(cls).get("java_class"):
            yield cls
        yield from named_classes(cls)


def coder_finder(classes: Iterable[type[Writable]] = ()) -> Finder:
    """Finds coders by Java class name: among `classes`, and then among all that are defined."""
    given = {cls.java_class: cls for cls in classes}

    @functools.cache
    def find(name: str) -> Coder:
        cls = given.get(name) or {cls.java_class: cls for cls in named_classes()}.get(name)
        if cls is None:
            raise JobError(
                f"unknown class {brief(name)}; define a fastmr.Writable with that `java_class`"
            )
        return _new_coder(cls, find)

    return find


def _new_coder(cls: type[Writable], find: Finder) -> Coder:
    if issubclass(cls, Plain) and (cls.write, cls.read_fields) == (Plain.write, Plain.read_fields):
        return cls._coder(find)
    return coders.ObjectCoder(cls)


def coder_for(cls: type[Writable]) -> Coder:
    if cls not in _coders:
        _coders[cls] = _new_coder(cls, coder_finder())
    return _coders[cls]


DEFAULT_CODERS = coders.DefaultCoders(lambda value: coder_for(_default_class(value)))


def _plain_coder(cls: type[Plain]) -> Coder:
    """That of the value alone, also for a subclass that writes more around it."""
    coder = coder_for(cls)
    return cls._coder(coder_finder()) if isinstance(coder, coders.ObjectCoder) else coder
