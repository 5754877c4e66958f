# Word-sized loads, stores and bit tricks.
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "base/bits.h" nogil:
    bint likely "fm_likely"(bint condition)
    bint unlikely "fm_unlikely"(bint condition)
    # The two halves of the 128-bit product, xored.
    uint64_t fold_multiply "fm_fold_multiply"(uint64_t a, uint64_t b)
    void prefetch "__builtin_prefetch"(const void* address)
    uint64_t swap_bytes "__builtin_bswap64"(uint64_t word)
    int count_ones "__builtin_popcountll"(uint64_t word)
    int leading_zeros "__builtin_clzll"(uint64_t nonzero)
    int trailing_zeros "__builtin_ctzll"(uint64_t nonzero)
    bint add_overflows "__builtin_add_overflow"(int64_t a, int64_t b, int64_t* total)
    bint multiply_overflows "__builtin_mul_overflow"(int64_t a, int64_t b, int64_t* product)


cdef inline uint64_t load64(const void* source) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, source, 8)
    return word


cdef inline uint32_t load32(const void* source) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, source, 4)
    return word


cdef inline double load_double(const void* source) noexcept nogil:
    cdef double number
    memcpy(&number, source, 8)
    return number


cdef inline void store64(void* target, uint64_t word) noexcept nogil:
    memcpy(target, &word, 8)


cdef inline void store32(void* target, uint32_t word) noexcept nogil:
    memcpy(target, &word, 4)


cdef inline uint8_t* copy_padded(uint8_t* target, const uint8_t* source,
                                 size_t size) noexcept nogil:
    """Copy between two padded buffers, overrunning by up to 32 bytes. Returns the end."""
    if likely(size <= 32):
        memcpy(target, source, 32)
    else:
        memcpy(target, source, size)
    return target + size


cdef inline uint8_t* write_varint(uint8_t* target, uint64_t number) noexcept nogil:
    """Seven bits a byte, low bits first; at most 10 bytes. Returns the end."""
    while unlikely(number >= 0x80):
        target[0] = <uint8_t>number | 0x80
        target += 1
        number >>= 7
    target[0] = <uint8_t>number
    return target + 1


cdef inline uint64_t read_varint(const uint8_t** cursor) noexcept nogil:
    """Unchecked: for bytes that we wrote, in memory or behind a checksum."""
    cdef const uint8_t* source = cursor[0]
    cdef uint64_t number = source[0] & 0x7F
    cdef int shift = 7
    while unlikely(source[0] >= 0x80):
        source += 1
        number |= <uint64_t>(source[0] & 0x7F) << shift
        shift += 7
    cursor[0] = source + 1
    return number
