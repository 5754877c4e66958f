"""SequenceFiles and Hadoop's codec framing, against a reader in plain Python."""

import bz2
import gzip
import io
import zlib
from functools import partial

import cramjam

from fastmr._ext.task.context import Context
from fastmr.errors import JobError
from fastmr.formats.compression import codec_named
from fastmr.formats.sequence import SequenceFileInputFormat, SequenceFileOutputFormat
from tests.fuzz.case import Collected, assert_same
from tests.fuzz.targets.writables import Source
from tests.support import VECTORS


def written(pairs, **options):
    """Two pieces, so that there are several sync marks."""
    output, pieces = SequenceFileOutputFormat(**options), []
    for _ in range(2):
        writer = output.writer(stream := io.BytesIO())
        context = Context(writer, {}, {}, 0, "")
        for pair in pairs:
            context.write(*pair)
        context.close()
        writer.close()
        pieces.append(stream.getvalue())
    sync = writer.head[-16:]
    mark = b"" if options.get("compression_type") == "block" else b"\xff" * 4 + sync
    return (pieces[0] + mark + pieces[1].removeprefix(writer.head)).replace(
        sync, b"0123456789abcdef"
    )


_PAIRS = [("a", {"n": 1, 2.5: b"x"}), ("été", {})]
SEEDS = [
    *(
        path.read_bytes()
        for path in sorted(VECTORS.glob("seqfile/*.seq"))
        if path.stat().st_size < 600
    ),
    written(_PAIRS, metadata={"made": "here"}),
    written([(1.5, None), (2.0, None)]),
    written([(b"key", True)]),
    *(
        written(pairs, compression=codec, compression_type=unit)
        for codec in ("snappy", "lz4", "deflate", "gzip", "bzip2")
        for unit, pairs in (("record", [(7, "text" * 9)]), ("block", _PAIRS))
    ),
    *(codec_named(codec).compress(b"some text\n" * 9) * 2 for codec in ("snappy", "lz4")),
]


def check(case):
    if not case.data.startswith(b"SEQ"):
        return check_framing(case)
    file, reader = case.file(case.data), SequenceFileInputFormat()
    try:
        expected, marks_are_true = by_plain_python(case.data)
    except ValueError, EOFError, OSError, zlib.error, cramjam.DecompressionError:
        expected, marks_are_true = None, False
    found = attempt(lambda: list(reader.read(file)))
    splits = reader.splits(file, case.split_size(case.data))
    in_splits = attempt(lambda: [pair for split in splits for pair in reader.read(split)])
    pumped = Collected()
    count = attempt(lambda: reader.read(file).pump(pumped.context))
    if expected is not None:
        assert_same(found, expected)
    if marks_are_true:
        assert_same(in_splits, expected)
    if count is not None:
        assert_same(pumped.finish(), found)


def check_framing(case):
    codec = case.choose("snappy", "lz4")
    file = case.file(case.data, f"input.{codec}")
    try:
        expected = unframed(codec, case.data)
    except ValueError, cramjam.DecompressionError:
        expected = None
    assert_same(attempt(lambda: file.open().read()), expected)


def attempt(read):
    try:
        return read()
    except JobError as error:
        assert "Traceback" not in str(error), error
        return None


def unframed(codec, data):
    source, plain = Source(data), b""
    while source.tell() < len(data):
        end = len(plain) + source.number("I")
        while len(plain) < end:
            chunk = source.take(source.number("I"))
            room = bytearray(min(end - len(plain), 256 * len(chunk)))
            if codec == "snappy":
                plain += room[: cramjam.snappy.decompress_raw_into(chunk, room)]
            else:
                plain += room[: cramjam.lz4.decompress_block_into(chunk, room, len(room))]
    return plain


def inflated(data):
    plain = (inflater := zlib.decompressobj()).decompress(data)
    if inflater.unused_data or not inflater.eof:
        raise ValueError
    return plain


def whole(decompress, data):
    """These libraries pass over what follows the last member."""
    plain = decompress(data)
    try:
        decompress(data[:-1])
    except EOFError, ValueError:
        return plain
    raise ValueError


_CODECS = {
    "DefaultCodec": inflated,
    "GzipCodec": partial(whole, gzip.decompress),
    "BZip2Codec": partial(whole, bz2.decompress),
    "SnappyCodec": partial(unframed, "snappy"),
    "Lz4Codec": partial(unframed, "lz4"),
}


def by_plain_python(data):
    """The records, and whether the sync mark occurs nowhere but between them."""
    source = Source(data)
    version, classes, flags = source.take(4), (source.text(), source.text()), source.take(2)
    if version != b"SEQ\6" or flags not in (b"\0\0", b"\1\0", b"\1\1"):
        raise ValueError
    unpack = bytes
    if flags[0]:
        package, _, name = source.text().rpartition(".")
        if package != "org.apache.hadoop.io.compress" or not (unpack := _CODECS.get(name)):
            raise ValueError
    source.items(lambda: (source.text(), source.text()))
    mark, stored, marks = b"\xff" * 4 + source.take(16), [], []
    body = source.tell()
    while source.tell() < len(data):
        if data.startswith(mark, source.tell()):
            marks.append(source.tell())
            source.take(len(mark))
            stored += block(source, unpack) if flags[1] else []
        elif flags[1]:
            raise ValueError
        else:
            size, key_size = source.number("i"), source.number("i")
            stored.append((source.take(key_size), unpack(source.take(size - key_size))))
    if not stored:
        raise ValueError  # nothing to compare, and the classes are unchecked
    places = [at for at in range(body, len(data)) if data.startswith(mark, at)]
    return [tuple(map(only_value, classes, pair, strict=True)) for pair in stored], places == marks


def block(source, unpack):
    count = source.vlong()
    parts = [Source(unpack(source.take(source.vlong()))) for _ in range(4)]
    key_sizes, keys, value_sizes, values = parts
    pairs = [(keys.take(key_sizes.vlong()), values.take(value_sizes.vlong())) for _ in range(count)]
    if count < 0 or any(part.read() for part in parts):
        raise ValueError
    return pairs


def only_value(name, data):
    value = (source := Source(data)).value(name)
    if source.read():
        raise ValueError
    return value
