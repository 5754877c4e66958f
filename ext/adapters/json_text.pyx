"""The standard library's JSON, with short cuts for the values that jobs mostly write."""

import json
from json.encoder import encode_basestring_ascii

from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeASCII, PyUnicode_GET_LENGTH
from libc.math cimport isfinite
from libc.stdint cimport int64_t
from libc.string cimport memchr

from fastmr._ext.serial.values cimport (
    DICT, LIST, PyUnicode_IS_COMPACT_ASCII, append_head, append_utf8, encode_value
)
from fastmr._ext.text.printing cimport MAX_PRINTED, print_float, print_int

cdef int MAX_DEPTH = 32  # deeper values, and so circular ones, are left to the library
cdef object scan_once = json.JSONDecoder().scan_once
cdef uint8_t[128] IS_ESCAPED = [len(encode_basestring_ascii(chr(code))) > 3 for code in range(128)]


cdef int append_json(Buffer out, object value, int depth) except -1:
    cdef int overflow
    cdef int64_t number
    if type(value) is str:
        return append_string(out, value)
    if type(value) is int:
        number = PyLong_AsLongLongAndOverflow(value, &overflow)
        if not overflow:
            out.advance_to(print_int(out.reserve(MAX_PRINTED), number))
            return 0
    elif type(value) is float and isfinite(value):
        out.advance_to(print_float(out.reserve(MAX_PRINTED), value))
        return 0
    elif value is None:
        return append_utf8(out, "null")
    elif is_array(value) and depth < MAX_DEPTH:
        return append_array(out, value, depth + 1)
    return append_utf8(out, json.dumps(value))


cdef inline bint is_array(object value) noexcept:
    return type(value) is tuple or type(value) is list


cdef int append_array(Buffer out, object items, int depth) except -1:
    out.append_byte(c'[')
    cdef size_t start = out.size
    for item in items:
        if out.size != start:
            append_utf8(out, ", ")
        append_json(out, item, depth)
    return out.append_byte(c']')


cdef int append_string(Buffer out, object text) except -1:
    if not PyUnicode_IS_COMPACT_ASCII(text):
        return append_utf8(out, encode_basestring_ascii(text))
    cdef const uint8_t* source = <const uint8_t*>PyUnicode_DATA(text)
    cdef size_t index, size = PyUnicode_GET_LENGTH(text)
    cdef uint8_t* target = out.reserve(size + 2)
    cdef uint8_t needs_escapes = False
    for index in range(size):
        target[index + 1] = source[index]
        needs_escapes |= IS_ESCAPED[source[index]]
    if needs_escapes:
        return append_utf8(out, encode_basestring_ascii(text))
    target[0] = target[size + 1] = c'"'
    out.size += size + 2
    return 0


cdef int append_round_trip(Buffer out, object value, int depth) except -1:
    if type(value) is int or type(value) is str or type(value) is float or value is None:
        return encode_value(out, value)
    if depth < MAX_DEPTH and is_array(value):
        items = tuple(value)
        append_head(out, LIST, len(items))
        for item in items:
            append_round_trip(out, item, depth + 1)
        return 0
    if depth < MAX_DEPTH and type(value) is dict and has_only_str_keys(value):
        append_head(out, DICT, len(value))
        for name, item in (<dict>value).items():
            encode_value(out, name)
            append_round_trip(out, item, depth + 1)
        return 0
    return encode_value(out, value if type(value) is bool else json.loads(json.dumps(value)))


cdef bint has_only_str_keys(dict mapping) except -1:
    for name in mapping:
        if type(name) is not str:
            return False
    return True


cdef object read_json(const uint8_t* text, size_t size):
    if text[0] == c'"' and not memchr(text, c'\\', size):
        return PyUnicode_DecodeASCII(<char*>text + 1, size - 2, NULL)
    return scan_once(PyUnicode_DecodeASCII(<char*>text, size, NULL), 0)[0]
