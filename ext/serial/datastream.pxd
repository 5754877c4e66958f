cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.base.memory cimport Buffer


@cython.final
cdef class DataOutput:
    cdef Buffer bytes
    # The low `size` bytes of `bits`, most significant first.
    cdef int put_bits(self, uint64_t bits, int size) except -1
    cdef int put_signed(self, int64_t number, int size) except -1
    cpdef write_vlong(self, int64_t number)


@cython.final
cdef class DataInput:
    cdef object _owner  # keeps the bytes alive, unless they were lent through `reset`
    cdef const uint8_t* cursor
    cdef const uint8_t* end
    # Read from borrowed bytes, which must outlive the reading.
    cdef void reset(self, const uint8_t* data, size_t size) noexcept
    # The one bounds check: step over `size` bytes, and return where they start.
    cdef const uint8_t* take(self, int64_t size) except NULL
    cdef uint64_t take_bits(self, int size) except? 0xDEADBEEF
    cpdef int64_t read_vlong(self) except? -1
