cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport unlikely, write_varint


cdef enum:
    # Every Buffer and Arena may be read and written this far past its capacity, so that
    # vector loads and fixed-size copies need no tail loop.
    PADDING = 128


@cython.final
cdef class Buffer:
    cdef uint8_t* data  # owned; moves when the buffer grows
    cdef readonly size_t size
    cdef size_t capacity
    cdef int _views  # live Python views, during which the buffer must not move

    cdef int grow(self, size_t extra) except -1
    # Forget the first `count` bytes, and move the rest to the front.
    cdef void drop(self, size_t count) noexcept

    cdef inline uint8_t* reserve(self, size_t extra) except NULL:
        """Room for `extra` more bytes at the end. Write there, then call `advance_to`."""
        if unlikely(self.size + extra > self.capacity):
            self.grow(extra)
        return self.data + self.size

    cdef inline void advance_to(self, const uint8_t* end) noexcept:
        self.size = end - self.data

    cdef inline int append(self, const void* source, size_t size) except -1:
        memcpy(self.reserve(size), source, size)
        self.size += size
        return 0

    cdef inline int append_byte(self, uint8_t byte) except -1:
        self.reserve(1)[0] = byte
        self.size += 1
        return 0

    cdef inline int append_varint(self, uint64_t number) except -1:
        self.advance_to(write_varint(self.reserve(10), number))
        return 0


@cython.final
cdef class Arena:
    cdef uint8_t* data  # owned, zeroed, never moves; a page is resident once it is touched
    cdef size_t capacity
