# Numbers as Python prints them. Each function writes at most MAX_PRINTED bytes, overrun
# included, and returns the end.
from libc.stdint cimport int64_t, uint8_t


cdef enum:
    MAX_PRINTED = 40


cdef uint8_t* print_int(uint8_t* target, int64_t number) noexcept nogil
cdef uint8_t* print_float(uint8_t* target, double number) noexcept nogil
