"""Python values to bytes and back. Common types are encoded here, and the rest pickled."""

import sys

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8

from fastmr._ext.serial.datastream cimport DataInput, DataOutput

from fastmr._ext.serial.datastream import Writable, blank_writable


cdef enum:
    MAX_DEPTH = 100  # a deeper value, or one that contains itself, is left to pickle
    TOO_DEEP = 1
    ITEMS = 0  # the layouts of instances: just a tuple, just a __dict__, or more
    ATTRIBUTES = 1
    OPAQUE = 2

# A Writable or an instance carries its pickled class, worked out once in each direction.
cdef dict layouts = {}
cdef dict pickled_classes = {}
cdef dict unpickled_classes = {}
cdef object NEW_TUPLE = getattr(tuple, "__new__"), NEW_OBJECT = getattr(object, "__new__")
cdef object dumps = None, loads = None


def dump_value(value):
    cdef Buffer out = Buffer()
    encode_value(out, value)
    return out.data[:out.size]


def load_value(bytes data not None):
    """The inverse of dump_value, for trusted bytes only."""
    cdef const uint8_t* cursor = data
    return decode_value(&cursor)


cdef int encode_value(Buffer out, object value) except -1:
    cdef size_t start = out.size
    if encode_nested(out, value, 0) == TOO_DEEP:
        out.size = start
        append_blob(out, PICKLE, pickled(value))
    return 0


cdef int encode_nested(Buffer out, object value, int depth) except -1:
    cdef int overflow
    cdef int64_t number
    if type(value) is int:
        number = PyLong_AsLongLongAndOverflow(value, &overflow)
        return encode_big_int(out, value) if overflow else append_int(out, number)
    if type(value) is str:
        return encode_str(out, value)
    if type(value) is float:
        return append_float(out, PyFloat_AS_DOUBLE(value))
    if value is None:
        return out.append_byte(NONE)
    if type(value) is bool:
        return out.append_byte(TRUE_VALUE if value is True else FALSE_VALUE)
    if type(value) is bytes:
        return append_blob(out, BYTES, value)
    if depth == MAX_DEPTH:
        return TOO_DEEP
    if type(value) is tuple:
        return encode_items(out, TUPLE, value, depth + 1)
    if type(value) is list:
        return encode_items(out, LIST, tuple(<list>value), depth + 1)
    if type(value) is dict:
        return encode_dict(out, value, depth + 1)
    return encode_other(out, value, depth)


cdef inline int append_blob(Buffer out, Tag tag, bytes data) except -1:
    return append_sized(out, tag, <const char*>data, len(data))


cdef int encode_big_int(Buffer out, object number) except -1:
    data = number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True)
    return append_blob(out, BIG_INT, data)


cdef inline int encode_str(Buffer out, object text) except -1:
    if PyUnicode_IS_COMPACT_ASCII(text):
        return append_sized(out, STR, PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
    return append_blob(out, STR, (<str>text).encode("utf-8", "surrogatepass"))


cdef int append_any_utf8(Buffer out, str text) except -1:
    cdef Py_ssize_t size
    cdef const char* data
    try:
        data = PyUnicode_AsUTF8AndSize(text, &size)
    except UnicodeEncodeError:
        encoded = text.encode("utf-8", "surrogatepass")
        return out.append(<const char*>encoded, len(encoded))
    return out.append(data, size)


cdef int encode_items(Buffer out, Tag tag, tuple items, int depth) except -1:
    append_head(out, tag, len(items))
    for item in items:
        if encode_nested(out, item, depth) == TOO_DEEP:
            return TOO_DEEP
    return 0


cdef int encode_dict(Buffer out, dict mapping, int depth) except -1:
    append_head(out, DICT, len(mapping))
    for key, value in mapping.items():
        if encode_nested(out, key, depth) or encode_nested(out, value, depth):
            return TOO_DEEP
    return 0


cdef int encode_other(Buffer out, object value, int depth) except -1:
    if isinstance(value, Writable):
        return encode_writable(out, value)
    cdef int layout = layout_of(type(value))
    # cloudpickle rebuilds a named tuple's class with room for attributes.
    if layout == ATTRIBUTES or (layout == ITEMS and not getattr(value, "__dict__", None)):
        return encode_instance(out, value, layout, depth + 1)
    numpy = sys.modules.get("numpy")
    if numpy is not None and type(value) is numpy.ndarray and value.dtype.kind in "biufc":
        return encode_array(out, value)
    plain = unbox_numpy(value)
    if plain is not value:
        return encode_nested(out, plain, depth)
    return append_blob(out, PICKLE, pickled(value))


cdef object unbox_numpy(object value):
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, numpy.generic) and value.dtype.kind in "biufSU":
        return value if type(value) is numpy.longdouble else value.item()
    return value


cdef int encode_array(Buffer out, object array) except -1:
    return append_blob(out, ARRAY, dump_value((array.dtype.str, array.shape)) + array.tobytes())


cdef int encode_writable(Buffer out, object value) except -1:
    cdef DataOutput fields = DataOutput()
    append_class(fields.bytes, type(value))
    value.write(fields)
    return append_sized(out, WRITABLE, fields.bytes.data, fields.bytes.size)


cdef int layout_of(cls) except -1:
    if cls not in layouts:
        from fastmr._ext.serial.pickling import is_named_tuple, is_plain_class
        layout = ATTRIBUTES if is_plain_class(cls) else OPAQUE
        layouts[cls] = ITEMS if is_named_tuple(cls) else layout
    return layouts[cls]


cdef int encode_instance(Buffer out, object value, int layout, int depth) except -1:
    """What pickle would save, ten times as fast."""
    cdef Buffer content = Buffer()
    append_class(content, type(value))
    if depth >= MAX_DEPTH or encode_nested(
        content, tuple.__getnewargs__(value)[0] if layout == ITEMS else value.__dict__, depth
    ):
        return TOO_DEEP
    return append_sized(out, INSTANCE, content.data, content.size)


cdef int append_class(Buffer out, cls) except -1:
    if cls not in pickled_classes:
        pickled_classes[cls] = pickled(cls)
    return append_blob(out, BYTES, pickled_classes[cls])


cdef object decode_class(const uint8_t** cursor):
    name = decode_value(cursor)
    if name not in unpickled_classes:
        unpickled_classes[name] = unpickled(name)
    return unpickled_classes[name]


cdef bytes pickled(object value):
    global dumps
    if dumps is None:  # cloudpickle is slow to import, and most jobs never get here
        from fastmr._ext.serial.pickling import dumps
    return dumps(value)


cdef object unpickled(bytes data):
    global loads
    if loads is None:
        from pickle import loads
    return loads(data)


cdef object decode_value(const uint8_t** cursor):
    cdef uint8_t tag = cursor[0][0]
    cdef const uint8_t* data
    cdef size_t size
    if is_int(cursor[0]):
        return take_int(cursor)
    if tag == FLOAT:
        return take_float(cursor)
    if tag >= STR:
        data = take_sized(cursor, &size)
        return decode_utf8(data, size) if tag == STR else decode_blob(tag, data, size)
    cursor[0] += 1
    if tag == TUPLE:
        return decode_tuple(cursor, read_varint(cursor))
    if tag == LIST:
        return decode_list(cursor, read_varint(cursor))
    if tag == DICT:
        return decode_dict(cursor, read_varint(cursor))
    return None if tag == NONE else tag == TRUE_VALUE


cdef str decode_utf8(const uint8_t* data, size_t size):
    return PyUnicode_DecodeUTF8(<char*>data, size, "surrogatepass")


cdef tuple decode_tuple(const uint8_t** cursor, size_t count):
    cdef tuple items = PyTuple_New(count)
    cdef size_t index
    for index in range(count):
        item = decode_value(cursor)
        Py_INCREF(item)
        PyTuple_SET_ITEM(items, index, item)
    return items


cdef list decode_list(const uint8_t** cursor, size_t count):
    cdef list items = PyList_New(count)
    cdef size_t index
    for index in range(count):
        item = decode_value(cursor)
        Py_INCREF(item)
        PyList_SET_ITEM(items, index, item)
    return items


cdef dict decode_dict(const uint8_t** cursor, size_t count):
    cdef dict mapping = {}
    for _ in range(count):
        key = decode_value(cursor)
        mapping[key] = decode_value(cursor)
    return mapping


cdef object decode_blob(uint8_t tag, const uint8_t* data, size_t size):
    if tag == BYTES:
        return data[:size]
    if tag == BIG_INT:
        return int.from_bytes(data[:size], "little", signed=True)
    if tag == ARRAY:
        return decode_array(data, data + size)
    if tag == WRITABLE:
        return decode_writable(data, data + size)
    return decode_instance(data) if tag == INSTANCE else unpickled(data[:size])


cdef object decode_instance(const uint8_t* data):
    cls = decode_class(&data)
    state = decode_value(&data)
    if type(state) is tuple:
        return NEW_TUPLE(cls, state)
    value = NEW_OBJECT(cls)
    value.__dict__.update(state)
    return value


cdef object decode_array(const uint8_t* data, const uint8_t* end):
    import numpy
    dtype, shape = decode_value(&data)
    return numpy.ndarray(shape, dtype, PyByteArray_FromStringAndSize(<char*>data, end - data))


cdef object decode_writable(const uint8_t* data, const uint8_t* end):
    value = blank_writable(decode_class(&data))
    cdef DataInput fields = DataInput(data[:end - data])
    value.read_fields(fields)
    if fields.remaining:
        raise ValueError(
            f"{type(value).__name__}.read_fields left {fields.remaining} bytes of write() unread"
        )
    return value
