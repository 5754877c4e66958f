"""Text kernels, compiled once per CPU level. scan.pxd has their contracts."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastmr._ext.base.bits cimport count_ones, trailing_zeros
from fastmr._ext.text.bytevec cimport (
    CAN_COMPRESS, LANES, at_least, between, bytevec, compress_bits, equal, lane_bits, load, store
)
from fastmr._ext.text.scan cimport Scanner


cdef inline uint64_t first_bits(size_t count) noexcept nogil:
    return ~<uint64_t>0 if count >= 64 else (<uint64_t>1 << count) - 1


cdef inline uint64_t match_bits(const uint8_t* text, uint8_t first, uint8_t second) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int lane
    for lane in range(64 // LANES):
        bits |= lane_bits(equal(load(text), first) | equal(load(text), second)) << (lane * LANES)
        text += LANES
    return bits


cdef inline uint64_t space_bits(const uint8_t* text) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int lane
    for lane in range(64 // LANES):
        bits |= lane_bits(
            equal(load(text), c' ') | between(load(text), c'\t', c'\r')
        ) << (lane * LANES)
        text += LANES
    return bits


cdef inline uint64_t list_four(uint64_t bits, uint32_t base, uint32_t* positions) noexcept nogil:
    cdef uint64_t guard = <uint64_t>1 << 63  # keeps trailing_zeros defined once bits run out
    positions[0] = base + trailing_zeros(bits | guard)
    bits &= bits - 1
    positions[1] = base + trailing_zeros(bits | guard)
    bits &= bits - 1
    positions[2] = base + trailing_zeros(bits | guard)
    bits &= bits - 1
    positions[3] = base + trailing_zeros(bits | guard)
    return bits & (bits - 1)


cdef inline uint32_t* list_bits(uint64_t bits, uint32_t base, uint32_t* positions,
                                size_t listed) noexcept nogil:
    """Writes in strides, past the last bit if need be: a branch per bit would mispredict.

    For the same reason, the method goes by how dense the `listed` bits before `base` were.
    """
    cdef uint32_t* end = positions + count_ones(bits)
    if CAN_COMPRESS and 32 * listed >= base:
        return compress_bits(bits, base, positions)
    bits = list_four(bits, base, positions)
    positions += 4
    while bits:
        bits = list_four(bits, base, positions)
        bits = list_four(bits, base, positions + 4)
        bits = list_four(bits, base, positions + 8)
        positions += 12
    return end


cdef size_t find(const uint8_t* text, size_t size, uint8_t first, uint8_t second,
                 uint32_t* positions) noexcept nogil:
    cdef uint32_t* end = positions
    cdef size_t at = 0
    while at < size:
        end = list_bits(match_bits(text + at, first, second) & first_bits(size - at), at, end,
                        end - positions)
        at += 64
    return end - positions


cdef size_t find_words(const uint8_t* text, size_t size, uint32_t* positions) noexcept nogil:
    cdef uint32_t* end = positions
    cdef uint64_t in_word, carry = 0
    cdef size_t at = 0
    while at <= size:  # one byte past the text, where its last word ends
        in_word = ~space_bits(text + at) & first_bits(size - at)
        end = list_bits(in_word ^ (in_word << 1 | carry), at, end, end - positions)
        carry = in_word >> 63
        at += 64
    return (end - positions) // 2


cdef size_t count_line_ends(const uint8_t* text, size_t size) noexcept nogil:
    cdef uint64_t feeds, returns, carry = 0
    cdef size_t at = 0, count = 0
    while at < size:
        feeds = match_bits(text + at, c'\n', c'\n')
        returns = match_bits(text + at, c'\r', c'\r')
        count += count_ones((returns | feeds & ~(returns << 1 | carry)) & first_bits(size - at))
        carry = returns >> 63
        at += 64
    return count


cdef bint repeats_in_line(const uint8_t* text, size_t size, uint8_t byte) noexcept nogil:
    """A 1 added just after each such byte carries on to the next one, or to the line's end."""
    cdef uint64_t found, others, reached, repeated = 0, carry = 0
    cdef size_t at = 0
    while at < size:
        found = match_bits(text + at, byte, byte) & first_bits(size - at)
        others = ~(found | match_bits(text + at, c'\n', c'\r'))
        reached = others + (found << 1 | carry)
        repeated |= reached & found
        carry = found >> 63 | (reached < others)
        at += 64
    return repeated != 0


cdef bint is_ascii(const uint8_t* text, size_t size) noexcept nogil:
    cdef size_t at = 0
    while at + LANES <= size:
        if lane_bits(load(text + at)):
            return False
        at += LANES
    return not (lane_bits(load(text + at)) & first_bits(size - at))


cdef inline uint64_t utf8_faults(const uint8_t* text) noexcept nogil:
    """The lanes that do not fit the three bytes before them (Unicode, table 3-7)."""
    cdef bytevec byte = load(text), previous = load(text - 1)
    cdef bytevec must_continue = (
        at_least(previous, 0xC0) | at_least(load(text - 2), 0xE0) | at_least(load(text - 3), 0xF0)
    )
    return lane_bits(
        (must_continue ^ between(byte, 0x80, 0xBF))
        | between(byte, 0xC0, 0xC1) | at_least(byte, 0xF5)
        | equal(previous, 0xE0) & between(byte, 0x80, 0x9F)  # overlong
        | equal(previous, 0xF0) & between(byte, 0x80, 0x8F)  # overlong
        | equal(previous, 0xED) & at_least(byte, 0xA0)  # surrogate
        | equal(previous, 0xF4) & at_least(byte, 0x90)  # above U+10FFFF
    )


cdef uint64_t edge_faults(const uint8_t* text, size_t size, size_t at) noexcept nogil:
    """As utf8_faults, at either end of the text: zeros stand in for what lies outside it."""
    cdef uint8_t[3 + 64] window
    cdef size_t before = min(at, <size_t>3)
    memset(window, 0, sizeof(window))
    memcpy(&window[3 - before], text + at - before, before + min(size - at, <size_t>LANES))
    return utf8_faults(&window[3])


cdef bint is_utf8(const uint8_t* text, size_t size) noexcept nogil:
    cdef uint64_t faults = edge_faults(text, size, 0)
    cdef size_t at = LANES
    while at + LANES <= size:
        faults |= utf8_faults(text + at)
        at += LANES
    return not (faults or (at <= size and edge_faults(text, size, at)))


cdef void lower_ascii(const uint8_t* text, size_t size, uint8_t* target) noexcept nogil:
    cdef size_t at = 0
    while at < size:
        store(target + at, load(text + at) | between(load(text + at), c'A', c'Z') & 0x20)
        at += LANES


cdef Scanner kernels
kernels.find = find
kernels.find_words = find_words
kernels.count_line_ends = count_line_ends
kernels.repeats_in_line = repeats_in_line
kernels.is_ascii = is_ascii
kernels.is_utf8 = is_utf8
kernels.lower_ascii = lower_ascii
SCANNER = PyCapsule_New(&kernels, "Scanner", NULL)
