"""Hadoop's KeyFieldBasedComparator, as an encoding of keys, and its partitioners of text."""

cimport cython
from libc.stdint cimport uint32_t

from fastmr._ext.adapters.text_records cimport append_text, find_separator, key_text
from fastmr._ext.serial.keys cimport TUPLE_KEY
from fastmr._ext.serial.values cimport BYTES, append_sized
from fastmr._ext.shuffle.partition cimport Partitioner, java_hash
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.text.fields cimport append_bytes_key, append_decimal_key, flip_from


@cython.final
cdef class KeyFields(Recipe):
    """`ranges` holds a tuple for each FieldRange."""

    def __init__(self, bytes separator not None, ranges):
        cdef FieldRange each
        self.separator, self.storage, self.count = separator, Buffer(), len(ranges)
        for field, character, end_field, end_character, numeric, reverse in ranges:
            each = FieldRange(field, character, end_field, end_character, numeric, reverse)
            self.storage.append(&each, sizeof(each))
        self.ranges = <const FieldRange*>self.storage.data

    cdef Py_ssize_t append_sort_key(self, Buffer out, Text key) except -1:
        cdef size_t index, start
        cdef Text text
        out.append_byte(TUPLE_KEY)  # of no meaning: a key that has a hint is read from there
        for index in range(self.count):
            start, text = out.size, self.select(key, &self.ranges[index])
            out.append_byte(text.data != NULL)
            if text.data and self.ranges[index].numeric:
                append_decimal_key(out, text.data, text.size)
            elif text.data:
                append_bytes_key(out, text.data, text.size)
            if self.ranges[index].reverse:
                flip_from(out, start)
        append_text(out, key)  # Hadoop leaves ties in any order; this keeps equal keys together
        start = out.size
        append_sized(out, BYTES, key.data, key.size)
        return out.size - start

    cdef Text select(self, Text key, const FieldRange* wanted) noexcept:
        cdef size_t start = self._field_start(key, wanted.field) + wanted.character - 1
        if start >= key.size:
            return Text(NULL, 0)
        cdef size_t end = key.size
        if wanted.end_field:
            end = self._field_start(key, wanted.end_field)
        if end < key.size and not wanted.end_character:
            end = find_separator(key.data + end, key.data + key.size, self.separator) - key.data
        end = min(end + wanted.end_character, key.size)
        return Text(key.data + start, max(start, end) - start)

    cdef size_t _field_start(self, Text key, size_t field) noexcept:
        cdef size_t at = 0
        while field > 1 and at <= key.size:
            at = find_separator(key.data + at, key.data + key.size, self.separator) - key.data
            at += len(self.separator)
            field -= 1
        return at


cdef class TextPartitioner(Partitioner):
    """HashPartitioner, also for keys that sort by their fields."""

    cdef Py_ssize_t partition(self, const Record* record, Py_ssize_t reducers) except -1:
        return (self.hash_code(key_text(record)) & 0x7FFFFFFF) % <uint32_t>reducers

    cdef uint32_t hash_code(self, Text key) except? 0xDEADBEEF:
        return java_hash(1, key.data, key.size)


@cython.final
cdef class KeyFieldPartitioner(TextPartitioner):
    """KeyFieldBasedPartitioner."""

    cdef KeyFields fields

    def __init__(self, KeyFields fields not None):
        self.fields = fields

    cdef uint32_t hash_code(self, Text key) except? 0xDEADBEEF:
        if not self.fields.count:
            return string_hash(key.data[:key.size].decode("utf-8", "replace"))
        cdef uint32_t code = 0
        cdef size_t index
        cdef Text text
        for index in range(self.fields.count):
            text = self.fields.select(key, &self.fields.ranges[index])
            code = java_hash(code, text.data, text.size)
        return code


cdef uint32_t string_hash(str text) noexcept:
    """Java's String.hashCode, which goes over UTF-16 units."""
    cdef uint32_t code = 0, point
    cdef Py_UCS4 character
    for character in text:
        point = character
        if point > 0xFFFF:
            code = 31 * code + 0xD800 + (point - 0x10000 >> 10)
            point = 0xDC00 + (point & 0x3FF)
        code = 31 * code + point
    return code
