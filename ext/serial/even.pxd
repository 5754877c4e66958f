from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.base.bits cimport store32
from fastmr._ext.serial.values cimport INT, put_int


cdef inline uint8_t* put_even_int(uint8_t* target, int64_t number) noexcept nogil:
    """As put_int, but most numbers get the same length, so no branch on it is mispredicted."""
    cdef uint64_t code = <uint64_t>number << 1 ^ <uint64_t>(number >> 63)
    if code >> 28:
        return put_int(target, number)
    code = code & 0x3FFF | (code & 0xFFFC000) << 2
    target[0] = INT
    store32(target + 1, code & 0x7F007F | (code & 0x3F803F80) << 1 | 0x808080)
    return target + 5
