# distutils: language = c++
"""Prints integers and floats.

A float's shortest digits come from one wide multiplication. The few floats for which that is
too close to call, and the irregular ones, go to the standard library.
"""

from libc.math cimport fabs, floor, isnan
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport (
    leading_zeros, likely, load64, store64, trailing_zeros, unlikely
)


cdef extern from *:
    ctypedef unsigned long long uint128_t "__uint128_t"


cdef extern from "<charconv>" namespace "std" nogil:
    cdef struct to_chars_result:
        char* ptr
    cdef enum class chars_format:
        scientific
        fixed
    to_chars_result to_chars(char* first, char* last, double number, chars_format layout)


cdef extern from *:
    const uint64_t ZEROS "0x3030303030303030ULL"
    const uint64_t E8 "100000000ULL"
    const uint64_t E15 "1000000000000000ULL"


cdef enum:
    LOWEST_POWER = -293
    POWER_COUNT = 617
    DOUBT = 4  # above the error of a 64-bit fraction in `shorten`, in its last place


cdef struct Power:  # the first 128 bits of a power of ten
    uint64_t high
    uint64_t low


# The number 0.<head><last> * 10**point, where `head` has exactly 16 digits.
cdef struct Decimal:
    uint64_t head
    uint64_t last
    int point


cdef Power[POWER_COUNT] POWERS
cdef uint32_t[10000] QUADS  # as spread_digits gives them, for four digits


cdef int fill_tables() except -1:
    cdef int index
    # Rounded up, so that the exact powers do not come out as 0.999... of themselves.
    scaled = (<object>1 << 1200) // (<object>10) ** <object>-LOWEST_POWER + 1
    for index in range(POWER_COUNT):
        bits = scaled >> scaled.bit_length() - 128
        POWERS[index] = Power(bits >> 64, bits & 0xFFFFFFFFFFFFFFFF)
        scaled *= 10
    for index in range(1, 10000):
        QUADS[index] = QUADS[index // 10] >> 8 | index % 10 << 24
    return 0


fill_tables()


cdef inline uint64_t spread_digits(uint64_t number) noexcept nogil:
    """The eight digits of a number below 10**8, one in each byte, the first in the lowest."""
    cdef uint64_t high = number * 109951163ULL >> 40  # divides by 10**4
    return QUADS[high] | <uint64_t>QUADS[number - high * 10000] << 32


cdef inline uint8_t* print_short(uint8_t* target, uint64_t number) noexcept nogil:
    """For a number below 10**8."""
    cdef uint64_t digits = spread_digits(number)
    cdef int skipped = trailing_zeros(digits | 1ULL << 56) >> 3
    store64(target, (digits | ZEROS) >> 8 * skipped)
    return target + 8 - skipped


cdef inline uint8_t* print_eight(uint8_t* target, uint64_t number) noexcept nogil:
    store64(target, spread_digits(number) | ZEROS)
    return target + 8


cdef uint8_t* print_int(uint8_t* target, int64_t number) noexcept nogil:
    cdef uint64_t size = -<uint64_t>number if number < 0 else <uint64_t>number
    target[0] = c'-'
    target += number < 0
    if likely(size < E8):
        return print_short(target, size)
    if size < E8 * E8:
        target = print_short(target, size // E8)
    else:
        target = print_eight(print_short(target, size // (E8 * E8)), size // E8 % E8)
    return print_eight(target, size % E8)


cdef inline bint is_near(uint64_t left, uint64_t right, uint64_t margin) noexcept nogil:
    return left - right + margin <= 2 * margin


cdef inline bint shorten(uint64_t bits, Decimal* decimal) noexcept nogil:
    """Find the shortest, then closest, decimal that reads back as this float. False if unsure.

    The float is scaled by a power of ten so that the gap to its neighbours is from 0.1 to 1.
    A whole number within half a gap is then the only one, and so the shortest. If there is
    none, the nearest tenth always is within it.
    """
    cdef int exponent = <int>(bits >> 52 & 0x7FF) - 1075
    cdef uint64_t mantissa = bits & (1ULL << 52) - 1
    if unlikely(exponent == -1075 or exponent == 972):  # zero, subnormal, infinite or NaN
        return False
    cdef int scale = -(exponent * 315653 >> 20) - 1  # the factor is log10(2)
    cdef int shift = exponent + (scale * 1741647 >> 19) + 4  # and this one log2(10)
    cdef Power power = POWERS[scale - LOWEST_POWER]
    cdef uint64_t factor = (mantissa | 1ULL << 52) << shift
    cdef uint128_t scaled = <uint128_t>factor * power.high + (<uint128_t>factor * power.low >> 64)
    cdef uint64_t fraction = <uint64_t>(scaled >> 3), half_gap = power.high >> 4 - shift
    cdef uint128_t tenths = <uint128_t>fraction * 10 + (1ULL << 63)
    if unlikely(is_near(fraction, half_gap, DOUBT) | is_near(fraction, -half_gap, DOUBT)
                | is_near(<uint64_t>tenths, 0, 10 * DOUBT)):
        return False
    if unlikely(mantissa == 0) and not is_near(fraction, 0, DOUBT):  # the gap below is narrower
        return False

    # Masks, because each of these choices is a coin toss.
    cdef uint64_t head = <uint64_t>(scaled >> 67) + (fraction > -half_gap)
    cdef uint64_t last = <uint64_t>(tenths >> 64) & -<uint64_t>(fraction - half_gap < -2 * half_gap)
    cdef uint64_t is_short = head < E15
    decimal.head = head + (9 * head + last & -is_short)
    decimal.last = last & is_short - 1
    decimal.point = 16 - scale - <int>is_short
    return True


cdef inline uint8_t* print_decimal(uint8_t* target, Decimal decimal) noexcept nogil:
    cdef uint64_t first = spread_digits(decimal.head // E8)
    cdef uint64_t second = spread_digits(decimal.head % E8)
    cdef uint64_t is_short = -<uint64_t>(second == 0)
    cdef int count = 16 - (8 & is_short) - (leading_zeros(second | first & is_short) >> 3)
    count = max(count, 16 * (decimal.last != 0)) + (decimal.last != 0)
    first |= ZEROS
    second |= ZEROS

    cdef int point = decimal.point
    if -4 < point <= 0:
        memcpy(target, b"0.000000", 8)
        target += 2 - point
        store64(target, first)
        store64(target + 8, second)
        target[16] = c'0' + decimal.last
        return target + count

    cdef bint is_fixed = 0 < point <= 16
    if not is_fixed:
        point = 1
    store64(target, first)
    if point < 8:
        store64(target + point + 1, first >> 8 * point)
        store64(target + 9, second)
    else:
        store64(target + 8, second)
        store64(target + point + 1, second >> (8 * point & 63))
    target[point] = c'.'
    target[17] = c'0' + decimal.last
    if is_fixed:
        return target + max(count, point + 1) + 1
    return print_exponent(target + count + (count > 1), decimal.point - 1)


cdef inline uint8_t* print_exponent(uint8_t* target, int exponent) noexcept nogil:
    cdef int size = -exponent if exponent < 0 else exponent
    memcpy(target, b"e-0" if exponent < 0 else b"e+0", 3)
    return print_short(target + 2 + (size < 10), size)


cdef uint8_t* print_float(uint8_t* target, double number) noexcept nogil:
    cdef uint64_t bits = load64(&number)
    cdef Decimal decimal
    if unlikely(not shorten(bits, &decimal)):
        return print_any_float(target, number)
    target[0] = c'-'
    return print_decimal(target + (bits >> 63), decimal)


cdef uint8_t* print_any_float(uint8_t* target, double number) noexcept nogil:
    if isnan(number):  # to_chars would show its sign
        memcpy(target, b"nan", 3)
        return target + 3
    cdef bint fixed = number == 0 or 1e-4 <= fabs(number) < 1e16
    target = <uint8_t*>to_chars(<char*>target, <char*>target + MAX_PRINTED, number,
                                chars_format.fixed if fixed else chars_format.scientific).ptr
    if fixed and number == floor(number):
        memcpy(target, b".0", 2)
        return target + 2
    return target
