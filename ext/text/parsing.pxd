# Decimal numbers, rounded as Python's float() rounds them. All text must be padded.
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint64_t

from fastmr._ext.base.bits cimport likely, load64, load_double, trailing_zeros, unlikely


cdef extern from *:
    """
    static const double fm_tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
                                     1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21,
                                     1e22};
    static const uint64_t fm_whole_tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    """
    const double* TENS "fm_tens"  # the powers of ten that a double holds exactly
    const uint64_t* WHOLE_TENS "fm_whole_tens"


cdef enum:
    WHOLE = 0  # written as an integer, and fits `whole`
    REAL = 1
    HUGE "FM_HUGE" = 2  # written as an integer, but too large
    MAX_DIGITS = 19  # that always fit 64 bits


cdef struct Number:
    double real  # the nearest double, of every kind
    int64_t whole
    int kind


# For scan_number: the rest of a number that has many digits, or an exponent at `cursor`.
cdef const uint8_t* scan_long(const uint8_t* first, const uint8_t* cursor, const uint8_t* end,
                              uint64_t digits, size_t count, int64_t exponent,
                              Number* number) noexcept nogil


cdef inline uint64_t non_digits(uint64_t values) noexcept nogil:
    """Of eight bytes less '0': the lowest bit set lies in the first that is no digit."""
    return (values | values + 0x7676767676767676ULL) & 0x8080808080808080ULL


cdef inline uint64_t join_digits(uint64_t values) noexcept nogil:
    """Eight digit values, the first in the low byte, as one number: pairs, fours, then all."""
    values = (values * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FFULL
    values = (values * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFFULL
    return (values * (10000ULL << 32 | 1)) >> 32


cdef inline const uint8_t* scan_digits(const uint8_t* cursor, const uint8_t* end,
                                       uint64_t* digits) noexcept nogil:
    """Appends a run of digits to `digits`, which wraps. It may end up to 7 bytes past `end`."""
    cdef uint64_t values, stops
    cdef size_t count
    while True:
        values = load64(cursor) ^ 0x3030303030303030ULL
        stops = non_digits(values)
        if likely(stops):
            count = trailing_zeros(stops) >> 3
            digits[0] = digits[0] * WHOLE_TENS[count] + join_digits(values << 8 << 56 - 8 * count)
            return cursor + count
        digits[0] = digits[0] * 100000000 + join_digits(values)
        cursor += 8
        if unlikely(cursor > end):
            return cursor


cdef inline const uint8_t* scan_number(const uint8_t* text, const uint8_t* end, uint8_t mark,
                                       Number* number) noexcept nogil:
    """Reads a finite number, and returns where it stops: NULL for none, or if that is past `end`.

    So the byte at `end` must be one that no number goes on with.
    """
    cdef uint64_t bits, digits = 0, negative = text[0] == c'-'
    cdef const uint8_t* first = text + (negative | (text[0] == c'+'))
    cdef const uint8_t* cursor = scan_digits(first, end, &digits)
    cdef size_t decimals = 0, count = cursor - first
    number.kind = WHOLE
    if cursor[0] == mark:
        cursor = scan_digits(cursor + 1, end, &digits)
        decimals = cursor - first - count - 1
        count += decimals
        number.kind = REAL
    if unlikely(cursor > end):
        return NULL
    if likely(count - 1 < 15 and cursor[0] | 0x20 != c'e'):
        number.whole = digits
        number.real = number.whole
        if number.kind == REAL:
            number.real /= TENS[decimals]  # both are exact, so this rounds once
    else:
        cursor = scan_long(first, cursor, end, digits, count, -<int64_t>decimals, number)
        if number.kind == HUGE and count == MAX_DIGITS and digits - negative == INT64_MAX:
            number.kind = WHOLE  # the lowest int64 has no positive twin
    # Signs are as good as random, so a branch would mispredict.
    number.whole = (<uint64_t>number.whole ^ -negative) + negative
    bits = load64(&number.real) | negative << 63
    number.real = load_double(&bits)
    return cursor


# Whether all of `text` is a finite number, whatever follows it.
cdef bint parse_number(const uint8_t* text, size_t size, uint8_t mark,
                       Number* number) noexcept nogil
