# distutils: language = c++
"""Parses the numbers that are too long for the inline path."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from fastmr._ext.base.bits cimport leading_zeros


cdef extern from "<charconv>" namespace "std" nogil:
    cdef struct from_chars_result:
        const char* ptr
    from_chars_result from_chars(const char* first, const char* last, double& number)


cdef extern from *:
    ctypedef unsigned long long uint128_t "__uint128_t"


cdef enum:
    MAX_EXPONENT = 64  # of the powers of ten in the table
    ENDING_BYTES = 16  # zeros after a copied number, which scan_number may read


# 10 ** n is about significand * 2 ** shift, with the significand's top bit set, rounded down.
cdef struct Power:
    uint64_t significand
    int shift

cdef Power[2 * MAX_EXPONENT + 1] POWERS


cdef int fill_powers() except -1:
    cdef object ten = 10, scale = 512
    for exponent in range(-MAX_EXPONENT, MAX_EXPONENT + 1):
        scaled = (ten ** (exponent + MAX_EXPONENT) << scale) // ten ** <object>MAX_EXPONENT
        dropped = scaled.bit_length() - 64
        POWERS[exponent + MAX_EXPONENT] = Power(scaled >> dropped, dropped - scale)
    return 0


fill_powers()


cdef inline bint scale_quickly(uint64_t digits, int64_t exponent, double* result) noexcept nogil:
    """digits * 10 ** exponent, from one wide product. False if too near a tie, or extreme."""
    if not digits:
        result[0] = 0
        return True
    if not -MAX_EXPONENT <= exponent <= MAX_EXPONENT:
        return False
    cdef Power power = POWERS[exponent + MAX_EXPONENT]
    cdef int zeros = leading_zeros(digits)
    cdef uint64_t product = (<uint128_t>(digits << zeros) * power.significand) >> 64
    # The true product lies in [product, product + 2). Its top 53 bits are kept.
    cdef int dropped = 10 + (product >> 63)
    cdef uint64_t half = 1ULL << (dropped - 1)
    if half - (product & (2 * half - 1)) <= 1:
        return False
    cdef uint64_t rounded = ((product >> (dropped - 1)) + 1) >> 1
    # Adding the leading bit, and any carry out of the rounding, raises the exponent field.
    cdef uint64_t bits = (<uint64_t>(power.shift + 64 - zeros + dropped + 1074) << 52) + rounded
    result[0] = load_double(&bits)
    return True


cdef bint scale_exactly(const uint8_t* text, size_t size, bint is_tiny,
                        double* result) noexcept nogil:
    """False if it is too large. from_chars knows only the point as a decimal mark."""
    cdef char* copy = <char*>malloc(size)
    cdef size_t at
    if not copy:
        return False
    for at in range(size):
        copy[at] = c'.' if text[at] == c',' else text[at]
    result[0] = -1  # stays if the number is out of range
    from_chars(copy, copy + size, result[0])
    free(copy)
    if result[0] < 0 and is_tiny:
        result[0] = 0
    return result[0] >= 0


cdef inline const uint8_t* scan_exponent(const uint8_t* cursor, const uint8_t* end,
                                         int64_t* exponent) noexcept nogil:
    cdef bint negative = cursor[0] == c'-'
    cdef const uint8_t* first = cursor + (negative | (cursor[0] == c'+'))
    cdef int64_t written = 0
    cursor = first
    while cursor <= end and c'0' <= cursor[0] <= c'9':
        written = min(written * 10 + (cursor[0] - c'0'), 1LL << 40)
        cursor += 1
    exponent[0] += -written if negative else written
    return cursor if first < cursor <= end else NULL


cdef inline size_t count_zeros(const uint8_t* text, const uint8_t* end) noexcept nogil:
    """The zeros before the first other digit, on both sides of the mark."""
    cdef size_t zeros = 0
    while text < end and text[0] <= c'0':
        zeros += text[0] == c'0'
        text += 1
    return zeros


cdef const uint8_t* scan_long(const uint8_t* first, const uint8_t* cursor, const uint8_t* end,
                              uint64_t digits, size_t count, int64_t exponent,
                              Number* number) noexcept nogil:
    number.whole, number.real = digits, 0
    if not count:
        return NULL
    if count > MAX_DIGITS:
        count -= count_zeros(first, cursor)
    if cursor[0] | 0x20 == c'e':
        number.kind = REAL
        if not (cursor := scan_exponent(cursor + 1, end, &exponent)):
            return NULL
    elif number.kind == WHOLE and (count > MAX_DIGITS or digits > <uint64_t>INT64_MAX):
        number.kind = HUGE
    if likely(count <= MAX_DIGITS and scale_quickly(digits, exponent, &number.real)):
        return cursor
    if scale_exactly(first, cursor - first, exponent + <int64_t>count < 0, &number.real):
        return cursor
    return NULL


cdef bint parse_number(const uint8_t* text, size_t size, uint8_t mark,
                       Number* number) noexcept nogil:
    if not size:
        return False
    cdef const uint8_t* stop = scan_number(text, text + size, mark, number)
    return stop == text + size if stop else parse_copy(text, size, mark, number)


cdef bint parse_copy(const uint8_t* text, size_t size, uint8_t mark,
                     Number* number) noexcept nogil:
    """For text that is followed by more of what looks like its number."""
    cdef uint8_t* copy = <uint8_t*>malloc(size + ENDING_BYTES)
    if not copy:
        return False
    memcpy(copy, text, size)
    memset(copy + size, 0, ENDING_BYTES)
    cdef bint is_number = scan_number(copy, copy + size, mark, number) == copy + size
    free(copy)
    return is_number
