# A value is a tag byte and a payload, and says where it ends.
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport likely, read_varint, write_varint
from fastmr._ext.base.memory cimport Buffer


cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object text)


cdef enum Tag:  # a tag below NONE is itself an integer
    NONE = 0x80
    FALSE_VALUE
    TRUE_VALUE
    INT  # a zigzag varint
    FLOAT  # 8 bytes
    TUPLE  # a varint count, then the items
    LIST
    DICT  # a varint count, then a key and a value for each
    STR  # from here on: a varint size, then that many bytes
    BYTES
    BIG_INT
    ARRAY
    WRITABLE
    INSTANCE  # of a named tuple, or of a class with nothing but a __dict__
    PICKLE


cdef enum:
    MAX_NUMBER_BYTES = 11  # what put_int or put_float may write


cdef int encode_value(Buffer out, object value) except -1
# Moves the cursor past the value.
cdef object decode_value(const uint8_t** cursor)
# The Python number, str or bytes for a NumPy scalar of such a kind; anything else as it is.
cdef object unbox_numpy(object value)
# UTF-8 in which lone surrogates survive, so that bytes order as code points do.
cdef int append_any_utf8(Buffer out, str text) except -1
cdef str decode_utf8(const uint8_t* data, size_t size)


cdef inline int append_utf8(Buffer out, object text) except -1:
    if likely(PyUnicode_IS_COMPACT_ASCII(text)):
        return out.append(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
    return append_any_utf8(out, text)


cdef inline uint8_t* put_int(uint8_t* target, int64_t number) noexcept nogil:
    if 0 <= number < NONE:
        target[0] = number
        return target + 1
    target[0] = INT
    return write_varint(target + 1, <uint64_t>number << 1 ^ <uint64_t>(number >> 63))


cdef inline uint8_t* put_float(uint8_t* target, double number) noexcept nogil:
    target[0] = FLOAT
    memcpy(target + 1, &number, 8)
    return target + 9


cdef inline int append_int(Buffer out, int64_t number) except -1:
    out.advance_to(put_int(out.reserve(MAX_NUMBER_BYTES), number))
    return 0


cdef inline int append_float(Buffer out, double number) except -1:
    out.advance_to(put_float(out.reserve(MAX_NUMBER_BYTES), number))
    return 0


cdef inline int append_head(Buffer out, Tag tag, size_t size) except -1:
    """A tag with its count or size; the items or bytes come next."""
    cdef uint8_t* target = out.reserve(11)
    target[0] = tag
    out.advance_to(write_varint(target + 1, size))
    return 0


cdef inline int append_sized(Buffer out, Tag tag, const void* data, size_t size) except -1:
    append_head(out, tag, size)
    return out.append(data, size)


cdef inline bint is_int(const uint8_t* value) noexcept nogil:
    return value[0] < NONE or value[0] == INT


cdef inline int64_t take_int(const uint8_t** cursor) noexcept nogil:
    """Requires is_int."""
    cdef uint64_t code = cursor[0][0]
    cursor[0] += 1
    if code < NONE:
        return code
    code = read_varint(cursor)
    return <int64_t>(code >> 1) ^ -<int64_t>(code & 1)


cdef inline double take_float(const uint8_t** cursor) noexcept nogil:
    """Requires the tag FLOAT."""
    cdef double number
    memcpy(&number, cursor[0] + 1, 8)
    cursor[0] += 9
    return number


cdef inline const uint8_t* take_sized(const uint8_t** cursor, size_t* size) noexcept nogil:
    """The bytes of a value whose tag is STR or above."""
    cursor[0] += 1
    size[0] = read_varint(cursor)
    cursor[0] += size[0]
    return cursor[0] - size[0]
