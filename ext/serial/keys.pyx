"""The order-preserving key encoding. keys.pxd describes the format."""

from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_FromDouble
from libc.math cimport fabs, floor, isinf, isnan
from libc.string cimport memmove

from fastmr._ext.base.bits cimport write_varint
from fastmr._ext.serial.values cimport (
    BYTES, NONE, STR, TUPLE, Tag, append_int, append_sized, append_utf8, decode_utf8, decode_value,
    encode_value, unbox_numpy
)


cdef enum:  # the size classes beyond 64 bits
    MINUS_INFINITY = 0x00
    BIG_NEGATIVE = 0x01
    BIG_POSITIVE = 0xF0
    PLUS_INFINITY = 0xF1
    NOT_A_NUMBER = 0xF2

cdef uint64_t EACH_BYTE = 0x0101010101010101
cdef Buffer transcoded = Buffer()


def dump_key(key):
    """The compared bytes of a key, and its hint."""
    cdef Buffer out = Buffer()
    cdef size_t hint_size = encode_key(out, key)
    return out.data[:out.size - hint_size], out.data[out.size - hint_size:out.size]


def load_key(bytes compared not None, bytes hint not None=b""):
    """The inverse of dump_key, for trusted bytes only."""
    cdef Buffer padded = Buffer()
    padded.append(<const char*>compared, len(compared))
    padded.append(<const char*>hint, len(hint))
    cdef Record record = Record(padded.data, NULL, len(compared), len(hint), 0)
    return decode_key(&record)


cdef Py_ssize_t encode_key(Buffer out, object key) except -1:
    if type(key) is str:
        return append_utf8(out, key)
    if type(key) is bytes:
        out.append_byte(BYTES_KEY)
        return out.append(<const char*>key, len(<bytes>key))
    if isinstance(key, (str, bytes)):
        encode_key(out, base_value(key))
    elif not encode_nested_key(out, key, 0):
        return 0
    cdef size_t start = out.size
    encode_value(out, key)
    return out.size - start


cdef bint encode_nested_key(Buffer out, object key, int depth) except -1:
    if type(key) is int:
        return encode_integer(out, key)
    if type(key) is str:
        return encode_nested_str(out, key)
    if type(key) is tuple:
        return encode_tuple(out, key, depth)
    if type(key) is float:
        encode_float(out, key)
        return True
    if type(key) is bytes:
        out.append_byte(BYTES_KEY)
        return append_escaped(out, <bytes>key, len(<bytes>key))
    if key is None:
        return out.append_byte(NONE_KEY)
    encode_nested_key(out, base_value(key), depth)
    return True


cdef object base_value(object key):
    """The plain key that a bool, a NumPy scalar, a named tuple or the like compares as."""
    plain = unbox_numpy(key)
    if plain is not key:
        return plain
    kind = type(key)
    for base in (int, float, str, bytes, tuple):
        if isinstance(key, base) and kind.__eq__ is base.__eq__ and kind.__lt__ is base.__lt__:
            return base.__getnewargs__(key)[0]
    raise TypeError(
        f"a key, or a value under sort_values, cannot be of type {kind.__name__}: "
        "use None, bool, int, float, str, bytes or a tuple of them"
    )


cdef bint encode_tuple(Buffer out, tuple key, int depth) except -1:
    if depth == MAX_KEY_DEPTH:
        raise ValueError(f"a key may nest at most {MAX_KEY_DEPTH} tuples")
    cdef bint needs_hint = False
    out.append_byte(TUPLE_KEY)
    for item in key:
        needs_hint |= encode_nested_key(out, item, depth + 1)
    out.append_byte(END)
    return needs_hint


cdef int encode_nested_str(Buffer out, object text) except -1:
    out.append_byte(NESTED_STR)
    cdef size_t start = out.size
    append_utf8(out, text)
    if not needs_escape(out.data + start, out.size - start):
        return out.append_byte(END)
    cdef bytes raw = out.data[start:out.size]
    out.size = start
    return append_escaped(out, raw, len(raw))


cdef inline bint has_low_byte(uint64_t word) noexcept nogil:
    """Whether any of 8 bytes is END or ESCAPE: only those borrow when 2 is taken from them."""
    return (word - 2 * EACH_BYTE) & ~word & 0x80 * EACH_BYTE != 0


cdef inline bint needs_escape(const uint8_t* data, size_t size) noexcept nogil:
    cdef size_t index = 0
    while index + 8 <= size and not has_low_byte(load64(data + index)):
        index += 8
    while index < size and data[index] > ESCAPE:
        index += 1
    return index < size


cdef int append_escaped(Buffer out, const uint8_t* data, size_t size) except -1:
    if not needs_escape(data, size):
        out.append(data, size)
        return out.append_byte(END)
    cdef uint8_t* target = out.reserve(2 * size + 1)
    cdef size_t index
    for index in range(size):
        if data[index] <= ESCAPE:
            target[0], target[1] = ESCAPE, data[index] + 1
            target += 2
        else:
            target[0] = data[index]
            target += 1
    target[0] = END
    out.advance_to(target + 1)
    return 0


cdef int append_unescaped(Buffer out, const uint8_t** cursor, uint8_t flip) except -1:
    cdef const uint8_t* source = cursor[0]
    cdef uint64_t word
    while not has_low_byte(word := load64(source) ^ flip * EACH_BYTE):
        out.append(&word, 8)
        source += 8
    while source[0] ^ flip != END:
        if source[0] ^ flip == ESCAPE:
            source += 1
            out.append_byte((source[0] ^ flip) - 1)
        else:
            out.append_byte(source[0] ^ flip)
        source += 1
    cursor[0] = source + 1
    return 0


cdef bint encode_integer(Buffer out, object number) except -1:
    cdef int overflow
    cdef int64_t small = PyLong_AsLongLongAndOverflow(number, &overflow)
    if not overflow:
        out.advance_to(put_int_key(out.reserve(MAX_INT_KEY_BYTES), small))
        return False
    size = number.bit_length() // 8 + 1
    cdef bytes encoded = (
        bytes([NUMBER_KEY, BIG_POSITIVE if overflow > 0 else BIG_NEGATIVE])
        + (size * overflow).to_bytes(4, "big", signed=True)
        + number.to_bytes(size, "big", signed=True)
    )
    out.append(<const char*>encoded, len(encoded))
    return True


cdef int encode_float(Buffer out, double number) except -1:
    if isnan(number) or isinf(number):
        out.append_byte(NUMBER_KEY)
        return out.append_byte(
            NOT_A_NUMBER if isnan(number) else PLUS_INFINITY if number > 0 else MINUS_INFINITY
        )
    if fabs(number) >= 2.0 ** 62:
        encode_integer(out, PyLong_FromDouble(number))
        return 0
    cdef uint8_t* target = put_int_key(out.reserve(MAX_INT_KEY_BYTES + 9), <int64_t>floor(number))
    if number != floor(number):
        target[0] = FRACTION
        store64(target + 1, swap_bytes(~load64(&number) if number < 0 else load64(&number)))
        target += 9
    out.advance_to(target)
    return 0


cdef object decode_key(const Record* record):
    cdef const uint8_t* cursor = record.key + record.key_size
    if not record.hint_size:
        if is_str_key(record):
            return decode_utf8(record.key, record.key_size)
        transcoded.size = 0
        key_to_value(transcoded, record)
        cursor = transcoded.data
    return decode_value(&cursor)


cdef int key_to_value(Buffer out, const Record* record) except -1:
    cdef const uint8_t* cursor = record.key
    if record.hint_size:
        return out.append(record.key + record.key_size, record.hint_size)
    if is_str_key(record):
        return append_sized(out, STR, record.key, record.key_size)
    if cursor[0] == BYTES_KEY:
        return append_sized(out, BYTES, record.key + 1, record.key_size - 1)
    return nested_key_to_value(out, &cursor)


cdef int nested_key_to_value(Buffer out, const uint8_t** cursor) except -1:
    """For keys without a hint, whose numbers are all 64-bit integers."""
    cdef uint8_t tag = cursor[0][0]
    if tag == NUMBER_KEY:
        return append_int(out, take_int_key(cursor))
    cursor[0] += 1
    if tag == NONE_KEY:
        return out.append_byte(NONE)
    cdef size_t start = out.size, count = 0
    if tag != TUPLE_KEY:
        append_unescaped(out, cursor, 0)
        return insert_head(out, start, STR if tag == NESTED_STR else BYTES, out.size - start)
    while cursor[0][0] != END:
        nested_key_to_value(out, cursor)
        count += 1
    cursor[0] += 1
    return insert_head(out, start, TUPLE, count)


cdef int insert_head(Buffer out, size_t start, Tag tag, size_t size) except -1:
    """Put a value's tag and size before its content, now that the size is known."""
    cdef uint8_t[11] head
    head[0] = tag
    cdef size_t head_size = write_varint(&head[1], size) - &head[0]
    out.reserve(head_size)
    memmove(out.data + start + head_size, out.data + start, out.size - start)
    memmove(out.data + start, head, head_size)
    out.size += head_size
    return 0
