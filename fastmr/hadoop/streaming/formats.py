"""-inputformat and -outputformat."""

from collections.abc import Iterable
from itertools import islice, pairwise
from typing import IO, Any

from fastmr._ext.shuffle.records import Sink
from fastmr._ext.task.context import Context
from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.formats.base import InputFormat, OutputFormat, RecordWriter, Split
from fastmr.formats.text import KeyValueTextInputFormat, TextInputFormat
from fastmr.hadoop.old_api import OldPartNames, OldTextOutputFormat

_UNDECODED = "surrogateescape"  # any bytes reach the command as they were
_BLOCK_BYTES = 32 << 20  # of Hadoop's local file system
_COMPRESS = "mapreduce.output.fileoutputformat.compress"


def hadoop_class(name: str, option: str, *known: str) -> str:
    """The simple name of one of the Hadoop classes that fastmr stands in for."""
    package, _, simple = name.strip().rpartition(".")
    if simple not in known or (package and not package.startswith("org.apache.hadoop.")):
        raise UsageError(
            f"{option} {name}: fastmr runs no Java, and of Hadoop's classes for this "
            f"it has only {', '.join(known)}"
        )
    return simple


class NLineInputFormat(TextInputFormat):
    """A split for each `count` lines."""

    def __init__(self, count: int) -> None:
        super().__init__(errors=_UNDECODED)
        self._count = max(count, 1)

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        if file.compressed:
            raise UsageError(f"NLineInputFormat cannot cut the compressed file {file.name}")
        starts = [offset for offset, _ in islice(self.read(file.whole()), 0, None, self._count)]
        return [file.between(start, end) for start, end in pairwise([*starts, file.size])]


def input_format(name: str, conf: Conf) -> InputFormat:
    text = "TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat"
    binary = "SequenceFileInputFormat", "SequenceFileAsTextInputFormat"
    simple = hadoop_class(name, "-inputformat", *text, *binary)
    if simple in binary:
        from fastmr.formats.sequence import SequenceFileInputFormat

        return SequenceFileInputFormat()
    if simple == "NLineInputFormat":
        return NLineInputFormat(conf.get_int("mapreduce.input.lineinputformat.linespermap", 1))
    if simple == "KeyValueTextInputFormat":
        mark = conf.get("mapreduce.input.keyvaluelinerecordreader.key.value.separator") or "\t"
        return KeyValueTextInputFormat(mark[0], errors=_UNDECODED)
    delimiter = conf.get("textinputformat.record.delimiter") or None
    return TextInputFormat(errors=_UNDECODED, delimiter=delimiter)


class _CoarseSplits(InputFormat):
    def __init__(self, inner: InputFormat, least: int) -> None:
        self._inner, self._least = inner, least

    def splits(self, file: Split, size: int) -> Iterable[Split]:
        stays_whole = file.size <= 1.1 * max(self._least, _BLOCK_BYTES)
        return self._inner.splits(file, file.size + 1 if stays_whole else max(size, self._least))

    def read(self, split: Split) -> Iterable[tuple[Any, Any]]:
        return self._inner.read(split)


def as_hadoop_cuts(reader: InputFormat, conf: Conf) -> InputFormat:
    """Keep whole the files that Hadoop would, as their mapper may count on a header."""
    return _CoarseSplits(reader, conf.get_int("mapreduce.input.fileinputformat.split.minsize", 0))


class TextPairs(OldPartNames):
    """Gives another format str in place of bytes, so that it writes Text."""

    def __init__(self, inner: OutputFormat) -> None:
        self._inner = inner

    def writer(self, stream: IO[bytes]) -> RecordWriter:
        sink = self._inner.writer(stream)
        assert isinstance(sink, Sink)
        return _TextPairWriter(sink)


class _TextPairWriter:
    def __init__(self, sink: Sink) -> None:
        self._sink, self._records = sink, Context(sink, Conf(), {}, 0, "")

    def write(self, key: bytes, value: Any) -> None:
        text = value.decode(errors=_UNDECODED) if isinstance(value, bytes) else str(value)
        self._records.write(key.decode(errors=_UNDECODED), text)

    def close(self) -> None:
        self._records.close()
        self._sink.close()


def output_format(name: str, conf: Conf) -> OutputFormat:
    simple = hadoop_class(name, "-outputformat", "TextOutputFormat", "SequenceFileOutputFormat")
    codec = conf.get(f"{_COMPRESS}.codec", "deflate") if conf.get_bool(_COMPRESS, False) else None
    if simple == "TextOutputFormat":
        mark = conf.get("mapreduce.output.textoutputformat.separator", "\t")
        return OldTextOutputFormat(codec, mark)
    from fastmr.formats.sequence import SequenceFileOutputFormat
    from fastmr.writable import Text

    unit = conf.get(f"{_COMPRESS}.type", "record").lower()
    compression = {} if unit == "none" else {"compression": codec, "compression_type": unit}
    return TextPairs(SequenceFileOutputFormat(key_type=Text, value_type=Text, **compression))
