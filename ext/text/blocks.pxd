cimport cython
from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.memory cimport Buffer


# Reads the records that start within a split, many whole ones at a time, without decoding.
@cython.final
cdef class TextBlocks:
    cdef const uint8_t* data  # the current block: padded, and valid until the next
    cdef size_t size
    cdef int64_t offset  # of `data` in the file
    cdef size_t bom_size  # of the byte order mark before the current block, if there was one
    cdef bint keeps_bom
    cdef bint cut_at_spaces  # a line longer than the buffer may be cut at white space
    cdef readonly object split
    cdef readonly bytes delimiter  # None: LF, CRLF or CR

    cdef object _open, _stream
    cdef Buffer _buffer
    cdef int64_t _position  # of the buffer's first byte in the file
    cdef int64_t _end  # records that start here or later belong to the next split
    cdef size_t _used  # bytes of the buffer that were handed out
    cdef bint _at_eof, _done
    cdef TextBlocks _counter  # a second reader, for line numbers
    cdef int64_t _lines_counted, _counted_to

    cdef bint next_block(self) except -1
    # Stop early. Reading to the end does this by itself.
    cpdef close(self)
    # How many record ends a stretch of a block holds.
    cdef size_t count_ends(self, const uint8_t* text, size_t size) noexcept
    # The line, from 1, that holds a byte. It reads the file again: for messages, not per record.
    cpdef int64_t line_at(self, int64_t offset) except -1

    cdef int _start(self) except -1
    cdef int _fill(self) except -1
    cdef int _discard(self, size_t count) except -1
    cdef Py_ssize_t _first_boundary(self, size_t lowest) noexcept
    cdef Py_ssize_t _last_boundary(self) noexcept
    cdef Py_ssize_t _block_end(self) except -2
