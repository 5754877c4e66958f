"""Writables, against a decoder in plain Python; what is read must also survive a round trip."""

import io
import struct
from functools import partial

from fastmr import writable
from fastmr._ext.serial.datastream import DataInput, DataOutput
from fastmr.errors import JobError
from tests.fuzz.case import assert_same
from tests.support import VECTORS, json_lines

PACKAGE = "org.apache.hadoop.io."
SEEDS = [bytes.fromhex(case["hex"]) for case in json_lines(VECTORS / "writables.jsonl")[::-7]]
SEEDS += [
    b"\0\0\0\0\2\x8c\1a\x85\0\0\0\7\x8e\x8f\x80\x87\0\0\0\0\1\x89\x82\1",
    b"\1\1\0\x23" + PACKAGE.encode() + b"DoubleWritable\0\0\0\1\x89\1" + struct.pack(">d", 1.5),
    b"\0\0\0\0\1\x89\x87" * 60,
]
_IDS = {
    -126: "BooleanWritable",
    -125: "BytesWritable",
    -124: "FloatWritable",
    -123: "IntWritable",
    -122: "LongWritable",
    -121: "MapWritable",
    -119: "NullWritable",
    -117: "SortedMapWritable",
    -116: "Text",
    -114: "VIntWritable",
    -113: "VLongWritable",
}


class TextArray(writable.ArrayWritable):
    java_class, element_type = "fuzz.TextArray", writable.Text


def check(case):
    name = case.choose(*[PACKAGE + "MapWritable"] * 8, *READERS)
    coder, source, plain = FIND(name), DataInput(case.data), Source(case.data)
    try:
        expected = plain.value(name), len(case.data) - plain.tell()
    except ValueError:
        expected = None
    try:
        found = coder.load(source), source.remaining
    except (EOFError, ValueError, JobError) as error:  # the reader of files words these
        assert expected is None, error
        return
    assert_same(found, expected)
    if "[" not in repr(found[0]) or name == TextArray.java_class:  # a list has no default type
        coder.dump(found[0], out := DataOutput())
        assert_same(Source(bytes(out)).value(name), found[0])


class Source(io.BytesIO):
    """Raises ValueError for all that is wrong."""

    depth = 0

    def take(self, size):
        if size < 0 or len(data := self.read(size)) < size:
            raise ValueError
        return data

    def number(self, code):
        return struct.unpack(f">{code}", self.take(struct.calcsize(f">{code}")))[0]

    def vlong(self, bits=64):
        if (first := self.number("b")) >= -112:
            return first
        stored = self.take(-120 - first if first < -120 else -112 - first)
        number = int.from_bytes(stored.rjust(8, b"\0"), signed=True)
        if not -(2 ** (bits - 1)) <= number < 2 ** (bits - 1):
            raise ValueError
        return ~number if first < -120 else number

    def text(self):
        return self.take(self.vlong()).decode(errors="surrogateescape")

    def value(self, name):
        if name not in READERS:
            raise ValueError
        return READERS[name](self)

    def items(self, read_item):
        if (count := self.number("i")) < 0 or self.depth == 50:
            raise ValueError
        self.depth += 1
        items = [read_item() for _ in range(count)]
        self.depth -= 1
        return items

    def map(self):
        names = {number: PACKAGE + name for number, name in _IDS.items()}
        for _ in range(self.number("B")):
            number, name = self.number("b"), self.take(self.number("H"))
            name = name.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
            names |= {number: name} if name else {}

        def item():
            return self.value(names.get(self.number("b")))

        try:
            return dict(self.items(lambda: (item(), item())))
        except TypeError:  # a key that cannot be hashed
            raise ValueError from None


_FIXED = {"Boolean": "?", "Byte": "b", "Short": "h", "Int": "i", "Long": "q"}
READERS = {
    **{
        f"{PACKAGE}{name}Writable": partial(Source.number, code=code)
        for name, code in (_FIXED | {"Float": "f", "Double": "d"}).items()
    },
    PACKAGE + "NullWritable": lambda source: None,
    PACKAGE + "VIntWritable": partial(Source.vlong, bits=32),
    PACKAGE + "VLongWritable": Source.vlong,
    PACKAGE + "Text": Source.text,
    PACKAGE + "BytesWritable": lambda source: source.take(source.number("i")),
    PACKAGE + "MapWritable": Source.map,
    PACKAGE + "SortedMapWritable": Source.map,
    TextArray.java_class: lambda source: source.items(source.text),
}
FIND = writable.coder_finder()
