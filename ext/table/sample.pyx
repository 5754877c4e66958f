"""A file's first lines, which settle its layout, and its last, which may be a total."""

import re

from fastmr.errors import brief

from cpython.unicode cimport PyUnicode_Decode
from libc.stdint cimport int64_t

from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport LineCursor, TextReader, next_line, start_lines


cdef enum:
    MAX_SAMPLE_BYTES = 4 << 20
    TAIL_BYTES = 4 << 10

cdef bytes TOTAL = (
    rb'(?i)[\s,;|"]*(grand |sub)?(total[es]?|totaal|sum|summe|somme|gesamt|average|mean)'
    rb'[ ":]*([,;|\t].*|-?)\d'
)


def first_lines(TextReader reader not None, size_t count):
    """(offset, line) of `count` lines that are not blank, or fewer if they are long.

    Of a line of brackets, which may be the whole file, only the start is given.
    """
    try:
        return read_lines(reader, count)
    finally:
        reader.blocks.close()


cdef list read_lines(TextReader reader, size_t count):
    """Each is decoded by itself, so that its offset is the file's."""
    cdef TextBlocks blocks = reader.blocks
    cdef LineCursor cursor
    cdef int64_t offset = 0
    cdef size_t size = 0
    cdef list lines = [], pieces = []
    blocks.cut_at_spaces = True
    while blocks.next_block():
        start_lines(&cursor, blocks.data, blocks.size, False)
        while next_line(&cursor):
            if not pieces:
                offset = blocks.offset + (cursor.line - blocks.data)
            pieces.append(PyUnicode_Decode(<char*>cursor.line, cursor.size, reader._encoding,
                                           reader._errors))
            if cursor.line + cursor.size == cursor.end:  # the line may go on in the next block
                if not pieces[0].lstrip(" \t[").startswith("("):
                    continue
                return [*lines, (offset, pieces[0])]
            line, pieces = "".join(pieces), []
            if line.strip(' \t,;"'):
                lines.append((offset, line))
                size += len(line)
            if <size_t>len(lines) == count or (size > MAX_SAMPLE_BYTES and len(lines) > 2):
                return lines
    line = "".join(pieces)
    return [*lines, (offset, line)] if line.strip(' \t,;"') else lines


def note_total_row(TextBlocks blocks not None):
    """If the file's end is in sight, and has one. It stays a row, as Total may be a real name."""
    if not blocks._at_eof:
        return
    cdef size_t end = blocks._buffer.size, start = end - min(end, <size_t>TAIL_BYTES)
    lines = blocks._buffer.data[start:end].rstrip(b" \t\r\n,;|").splitlines()
    if lines and re.match(TOTAL, last := lines.pop()):
        blocks.split.note(f"{blocks.split.name}: the last row looks like a total, and was read "
                          f"like any other: {brief(last.decode(errors='replace'))}")
