# A key is bytes that order by memcmp as Python orders the key.
#
# A str is its UTF-8, with no tag, so compiled mappers can point into their input. Every other
# kind starts with a tag that UTF-8 never uses. Keys that are equal (1, 1.0, True) have equal
# bytes, which decode as an int. Where that would lose the type, a hint follows the compared
# bytes: the whole key again, encoded as a value.
from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.base.bits cimport leading_zeros, load64, store64, swap_bytes
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Record


cdef enum KeyTag:
    END = 0x00  # of a tuple, or of a str or bytes inside one
    ESCAPE = 0x01  # inside those, stands before a byte 0 or 1, which is raised by one
    NESTED_STR = 0xF5
    BYTES_KEY = 0xF6
    NONE_KEY = 0xF7
    TUPLE_KEY = 0xF8
    NUMBER_KEY = 0xF9  # a size class, the integer part, and FRACTION if there is one
    FRACTION = 0xFF  # above any tag, so that 1 < 1.5 whatever follows the 1


cdef enum:
    ZERO_CLASS = 0x80  # ZERO_CLASS + n: n bytes follow; ZERO_CLASS - 1 - n: the same, negative
    MAX_INT_KEY_BYTES = 10
    MAX_KEY_DEPTH = 100


# Appends the key and its hint; returns the size of the hint.
cdef Py_ssize_t encode_key(Buffer out, object key) except -1
# Appends a key as it would stand in a tuple, with no hint. Returns whether it needs one.
cdef bint encode_nested_key(Buffer out, object key, int depth) except -1
cdef object decode_key(const Record* record)
# Appends the record's key, encoded as a value.
cdef int key_to_value(Buffer out, const Record* record) except -1
# Appends the bytes with 0 and 1 escaped, then END.
cdef int append_escaped(Buffer out, const uint8_t* data, size_t size) except -1
# The inverse. Moves the cursor past the END; each byte is first xored with `flip`.
cdef int append_unescaped(Buffer out, const uint8_t** cursor, uint8_t flip) except -1


cdef inline bint is_str_key(const Record* record) noexcept nogil:
    return record.key_size == 0 or record.key[0] < NESTED_STR


cdef inline uint8_t* put_int_key(uint8_t* target, int64_t number) noexcept nogil:
    cdef uint64_t magnitude = ~number if number < 0 else number
    cdef int size = 8 - leading_zeros(magnitude) // 8 if magnitude else 0
    target[0] = NUMBER_KEY
    target[1] = ZERO_CLASS - 1 - size if number < 0 else ZERO_CLASS + size
    store64(target + 2, swap_bytes(<uint64_t>number << (32 - 4 * size) << (32 - 4 * size)))
    return target + 2 + size


cdef inline bint has_int_part(const uint8_t* key) noexcept nogil:
    """Whether a key that is no str starts with a number whose integer part fits 64 bits."""
    return key[0] == NUMBER_KEY and ZERO_CLASS - 9 <= key[1] <= ZERO_CLASS + 8


cdef inline int64_t take_int_key(const uint8_t** cursor) noexcept nogil:
    """Requires has_int_part."""
    cdef const uint8_t* key = cursor[0]
    cdef uint64_t flip = ~<uint64_t>0 if key[1] < ZERO_CLASS else 0
    cdef int size = ZERO_CLASS - 1 - key[1] if flip else key[1] - ZERO_CLASS
    cursor[0] = key + 2 + size
    return (swap_bytes(load64(key + 2)) ^ flip) >> (32 - 4 * size) >> (32 - 4 * size) ^ flip
