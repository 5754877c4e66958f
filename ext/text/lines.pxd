from libc.stdint cimport int64_t, uint8_t, uint32_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef enum:
    SCAN_BYTES = 8 << 10


# Walks the lines of some padded text, which it borrows. It is large: keep it on the heap or in
# one local variable.
cdef struct LineCursor:
    const uint8_t* line  # the current line, without its end
    size_t size
    const uint8_t* following
    const uint8_t* end
    const uint8_t* window  # the stretch that `positions` was found in
    const uint8_t* scanned
    uint8_t other_end  # CR, or LF if only that ends a line
    uint32_t taken, found
    uint32_t[SCAN_BYTES + POSITIONS_SLACK] positions


cdef inline void start_lines(LineCursor* cursor, const uint8_t* text, size_t size,
                             bint only_lf) noexcept nogil:
    cursor.following = cursor.scanned = text
    cursor.end = text + size
    cursor.other_end = c'\n' if only_lf else c'\r'
    cursor.taken = cursor.found = 0


cdef inline bint next_line(LineCursor* cursor) noexcept nogil:
    cdef const uint8_t* stop
    cursor.line = cursor.following
    if cursor.line >= cursor.end:
        return False
    while True:
        if cursor.taken < cursor.found:
            stop = cursor.window + cursor.positions[cursor.taken]
            cursor.taken += 1
            if stop >= cursor.line:  # else it is the LF of a CRLF
                break
        elif cursor.scanned == cursor.end:
            cursor.size, cursor.following = cursor.end - cursor.line, cursor.end
            return True
        else:
            cursor.window = cursor.scanned
            cursor.scanned += min(cursor.end - cursor.window, <Py_ssize_t>SCAN_BYTES)
            cursor.found = scanner().find(cursor.window, cursor.scanned - cursor.window, c'\n',
                                          cursor.other_end, cursor.positions)
            cursor.taken = 0
    cursor.size = stop - cursor.line
    cursor.following = stop + 1
    if stop[0] == c'\r' and stop + 1 < cursor.end and stop[1] == c'\n':
        cursor.following += 1
    return True


# Decodes a split: line by line for Python, or as UTF-8 text in bulk for compiled mappers.
cdef class TextReader:
    cdef readonly TextBlocks blocks
    cdef const uint8_t* text  # set by next_text: padded, and valid until the next call
    cdef size_t text_size
    cdef int64_t text_offset
    cdef Py_ssize_t records  # lines that next_text has given so far

    cdef bytes _encoding, _errors
    cdef str _shown_encoding
    cdef bint _is_utf8, _block_is_ascii, _line_is_open
    cdef LineCursor _cursor
    cdef Buffer _recoded
    cdef object __weakref__

    cdef bint next_text(self) except -1

    cdef bint _take_block(self, const uint8_t* text, size_t size) noexcept
    cdef bint _recode(self) except -1
    cdef bint _next_block(self) except -1
    cdef bint _next_record(self) noexcept
    cdef int64_t _record_offset(self) noexcept
    cdef str _decode(self)
    cdef str _next_str(self)
