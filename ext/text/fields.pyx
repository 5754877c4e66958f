"""Sort keys from fields of text."""

from fastmr._ext.base.bits cimport store64, swap_bytes
from fastmr._ext.serial.keys cimport append_escaped


cdef enum:
    ZERO = 0x80  # a positive number starts with ZERO + 1 + its count of whole digits
    MANY_DIGITS = 0xFF  # or with this, and then the count in 8 bytes


cdef inline const uint8_t* skip_digits(const uint8_t* text, const uint8_t* end) noexcept nogil:
    while text < end and c'0' <= text[0] <= c'9':
        text += 1
    return text


cdef int append_decimal_key(Buffer out, const uint8_t* text, size_t size) except -1:
    cdef const uint8_t* end = text + size
    while text < end and text[0] in b" \t":
        text += 1
    cdef bint negative = text < end and text[0] == c'-'
    text += negative
    while text < end and text[0] == c'0':
        text += 1
    cdef const uint8_t* point = skip_digits(text, end)
    end = skip_digits(point + 1, end) if point < end and point[0] == c'.' else point
    while end > point and (end - 1)[0] in b"0.":
        end -= 1
    if end == text:
        return out.append_byte(ZERO)
    cdef size_t start = out.size
    append_digits(out, text, point, end)
    if negative:
        flip_from(out, start)
    return 0


cdef int append_digits(Buffer out, const uint8_t* text, const uint8_t* point,
                       const uint8_t* end) except -1:
    """The count of whole digits, then each digit plus one in half a byte, then half of zero."""
    cdef uint8_t* target = out.reserve((end - text) // 2 + 11)
    cdef size_t whole = point - text, half = 0
    target[0] = min(ZERO + 1 + whole, <size_t>MANY_DIGITS)
    if target[0] == MANY_DIGITS:
        store64(target + 1, swap_bytes(whole))
        target += 8
    target += 1
    target[0] = 0
    while text < end:
        if text != point:
            target[half // 2] |= (text[0] - c'0' + 1) << (0 if half & 1 else 4)
            half += 1
            target[(half + 1) // 2] = 0
        text += 1
    out.advance_to(target + half // 2 + 1)
    return 0


cdef int append_bytes_key(Buffer out, const uint8_t* text, size_t size) except -1:
    return append_escaped(out, text, size)
