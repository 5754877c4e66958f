"""Any file as text, for `fastmr fs -text`."""

import shutil
from typing import IO

from fastmr.formats.base import Split
from fastmr.formats.sequence import SequenceFileInputFormat, read_header
from fastmr.formats.sequence.header import MAGIC, VERSION
from fastmr.formats.storage import Entry, open_input
from fastmr.hadoop.java import java_text
from fastmr.writable import FloatWritable


def write_as_text(file: Entry, stream: IO[bytes]) -> None:
    """A SequenceFile's records; any other file, unpacked if its extension names a codec."""
    split = Split(file, file.size)
    with open_input(file) as content:
        is_sequence = file.kind == "file" and content.read(4) == MAGIC + bytes([VERSION])
    if not is_sequence:
        with split.open() as content:
            shutil.copyfileobj(content, stream)
        return
    header = read_header(file)
    show_key, show_value = (
        _show_single if name == FloatWritable.java_class else java_text
        for name in (header.key_class, header.value_class)
    )
    for key, value in SequenceFileInputFormat().read(split):
        stream.write(f"{show_key(key)}\t{show_value(value)}\n".encode(errors="surrogateescape"))


def _show_single(value: object) -> str:
    """The shortest digits of a 32-bit float."""
    import numpy as np

    return java_text(float(str(np.float32(value))))  # type: ignore[call-overload]
