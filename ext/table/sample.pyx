"""The first lines of a file, from which its layout is settled."""

from libc.stdint cimport int64_t

from fastmr._ext.serial.values cimport decode_utf8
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
    cdef LineCursor cursor
    cdef int64_t offset = 0
    cdef size_t size = 0
    cdef list lines = [], pieces = []
    reader.blocks.cut_at_spaces = True
    while reader.next_text():
        start_lines(&cursor, reader.text, reader.text_size, False)
        while next_line(&cursor):
            if not pieces:
                offset = reader.text_offset + (cursor.line - reader.text)
            pieces.append(decode_utf8(cursor.line, cursor.size))
            if cursor.line + cursor.size == cursor.end and reader._line_is_open:
                if reader.blocks._done or not pieces[0].lstrip(" \t[").startswith("("):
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
