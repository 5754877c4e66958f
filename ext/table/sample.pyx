"""The first lines of a file, from which its layout is settled."""

from cpython.unicode cimport PyUnicode_Decode
from libc.stdint cimport int64_t

from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport LineCursor, TextReader, next_line, start_lines


cdef enum:
    MAX_SAMPLE_BYTES = 4 << 20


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
