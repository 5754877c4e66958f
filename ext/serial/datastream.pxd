cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.base.bits cimport store64, swap_bytes, unlikely
from fastmr._ext.base.memory cimport Buffer


@cython.final
cdef class DataOutput:
    cdef Buffer bytes
    cdef int put_signed(self, int64_t number, int size) except -1
    cpdef write_vlong(self, int64_t number)

    cdef inline int put_bits(self, uint64_t bits, int size) except -1:
        """The low `size` bytes of `bits`, most significant first."""
        store64(self.bytes.reserve(8), swap_bytes(bits << (64 - 8 * size)))
        self.bytes.size += size
        return 0


@cython.final
cdef class DataInput:
    cdef object _owner  # keeps the bytes alive, unless they were lent through `reset`
    cdef const uint8_t* cursor
    cdef const uint8_t* end
    cdef int fall_short(self, int64_t size) except -1
    cpdef int64_t read_vlong(self) except? -1

    cdef inline void reset(self, const uint8_t* data, size_t size) noexcept:
        """Read from borrowed bytes, which must outlive the reading."""
        self.cursor, self.end = data, data + size

    cdef inline const uint8_t* take(self, int64_t size) except NULL:
        """The one bounds check: step over `size` bytes, and return where they start."""
        if unlikely(not 0 <= size <= self.end - self.cursor):
            self.fall_short(size)
        self.cursor += size
        return self.cursor - size

    cdef inline uint64_t take_bits(self, int size) except? 0xDEADBEEF:
        cdef const uint8_t* source = self.take(size)
        cdef uint64_t bits = 0
        cdef int index
        for index in range(size):
            bits = bits << 8 | source[index]
        return bits
