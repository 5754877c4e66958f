"""Turns encoded values into text without making Python objects of the common ones."""

from libc.math cimport isfinite, isnan
from libc.stdint cimport uint64_t

from fastmr._ext.base.bits cimport copy_padded, load64, read_varint, unlikely
from fastmr._ext.serial.values cimport (
    BYTES, DICT, FALSE_VALUE, FLOAT, LIST, STR, TRUE_VALUE, TUPLE, decode_utf8, decode_value,
    encode_value, is_int, take_float, take_int, take_sized
)
from fastmr._ext.text.printing cimport MAX_PRINTED, print_float, print_int


cdef extern from "Python.h":
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()

cdef object as_plain = None
cdef dict JSON_ESCAPES = {code: b"\\u%04x" % code for code in range(32)} | {
    8: b"\\b", 9: b"\\t", 10: b"\\n", 12: b"\\f", 13: b"\\r", 34: b'\\"', 92: b"\\\\"
}


cdef inline int append_bytes(Buffer out, bytes text) except -1:
    return out.append(<const char*>text, len(text))


cdef inline bint has_surrogate(const uint8_t* text, size_t size) noexcept nogil:
    cdef size_t at = 0
    while at < size and not load64(text + at) & <uint64_t>0x8080808080808080ULL:
        at += 8
    while at < size:
        if text[at] == 0xED and text[at + 1] >= 0xA0:
            return True
        at += 1
    return False


cdef int render_str(Buffer out, const uint8_t* text, size_t size) except -1:
    if unlikely(has_surrogate(text, size)):
        return append_bytes(out, decode_utf8(text, size).encode("utf-8", "surrogateescape"))
    out.advance_to(copy_padded(out.reserve(size), text, size))
    return 0


cdef int render_field(Buffer out, const uint8_t** cursor) except -1:
    cdef uint8_t tag = cursor[0][0]
    cdef const uint8_t* data
    cdef size_t size
    if is_int(cursor[0]):
        out.advance_to(print_int(out.reserve(MAX_PRINTED), take_int(cursor)))
    elif tag == FLOAT:
        out.advance_to(print_float(out.reserve(MAX_PRINTED), take_float(cursor)))
    elif tag in (STR, BYTES):
        data = take_sized(cursor, &size)
        return render_str(out, data, size) if tag == STR else out.append(data, size)
    elif tag > BYTES:
        return render_object(out, decode_value(cursor), False)
    else:
        return render_json(out, cursor)
    return 0


cdef int render_json(Buffer out, const uint8_t** cursor) except -1:
    cdef uint8_t tag = cursor[0][0]
    cdef const uint8_t* data
    cdef size_t size
    if is_int(cursor[0]):
        return render_field(out, cursor)
    if tag == FLOAT:
        return render_json_float(out, take_float(cursor))
    if tag in (STR, BYTES):
        data = take_sized(cursor, &size)
        return render_json_string(out, data, size, tag == STR)
    if tag > BYTES:
        return render_object(out, decode_value(cursor), True)
    cursor[0] += 1
    if tag in (TUPLE, LIST, DICT):
        return render_container(out, cursor, read_varint(cursor), tag == DICT)
    return append_bytes(out, b"true" if tag == TRUE_VALUE else b"false" if tag == FALSE_VALUE
                        else b"null")


cdef int render_json_float(Buffer out, double number) except -1:
    if not isfinite(number):
        return append_bytes(
            out, b"NaN" if isnan(number) else b"Infinity" if number > 0 else b"-Infinity"
        )
    out.advance_to(print_float(out.reserve(MAX_PRINTED), number))
    return 0


cdef int render_json_string(Buffer out, const uint8_t* text, size_t size, bint is_str) except -1:
    cdef size_t at, start = 0
    out.append_byte(c'"')
    for at in range(size + 1):
        if at == size or unlikely(text[at] < 32 or text[at] in b'"\\'):
            if is_str:
                render_str(out, text + start, at - start)
            else:
                out.append(text + start, at - start)
            if at < size:
                append_bytes(out, JSON_ESCAPES[text[at]])
            start = at + 1
    return out.append_byte(c'"')


cdef int render_container(Buffer out, const uint8_t** cursor, size_t count, bint is_dict) except -1:
    cdef size_t index
    out.append_byte(c'{' if is_dict else c'[')
    for index in range(count):
        if index:
            append_bytes(out, b", ")
        if is_dict:
            render_name(out, cursor)
            append_bytes(out, b": ")
        render_json(out, cursor)
    return out.append_byte(c'}' if is_dict else c']')


cdef int render_name(Buffer out, const uint8_t** cursor) except -1:
    """JSON names are strings, so any other dict key is quoted."""
    cdef size_t start = out.size
    render_json(out, cursor)
    if out.data[start] == c'"':
        return 0
    cdef bytes name = out.data[start:out.size]
    out.size = start
    return render_json_string(out, name, len(name), False)


cdef int render_object(Buffer out, object value, bint as_json) except -1:
    """What has no tag of its own is rendered as the plain value nearest to it."""
    if type(value) is int:
        return append_bytes(out, str(value).encode())
    cdef Buffer encoded = Buffer()
    encode_value(encoded, plain_value(value, as_json))
    cdef const uint8_t* cursor = encoded.data
    if cursor[0] > BYTES and isinstance(value, (list, tuple, dict)):
        raise ValueError("a value that contains itself, or nests very deeply, cannot be printed")
    Py_EnterRecursiveCall(" while printing a value")
    try:
        return render_json(out, &cursor) if as_json else render_field(out, &cursor)
    finally:
        Py_LeaveRecursiveCall()


cdef object plain_value(object value, bint as_json):
    global as_plain
    if as_plain is None:
        from fastmr._ext.text.plain import as_plain
    return as_plain(value, as_json)
