"""Descending keys and secondary sort, as a rewrite of keys that the sorter need not know of.

A rewritten key is: its part, the key with an end mark, and under secondary sort the value as a
key. A piece that says where it ends sorts in reverse when its bits are flipped.
"""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport (
    END, append_escaped, append_unescaped, decode_key, encode_nested_key
)
from fastmr._ext.serial.values cimport decode_value
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record, Sink, without_part
from fastmr._ext.text.fields cimport flip_from


cdef class KeyRewriter(Sink):
    """Passes records on under other keys. `width` is the size of the part before each."""

    cdef Sink sink
    cdef Buffer keys
    cdef size_t width
    cdef uint8_t key_flip

    def __init__(self, size_t width, bint descending, Sink sink not None):
        self.width, self.sink, self.keys = width, sink, Buffer()
        self.key_flip = 0xFF if descending else 0

    cdef int append_key(self, const Record* record) except -1:
        raise NotImplementedError

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef Record[BATCH_RECORDS] rewritten
        cdef size_t index, start
        self.keys.size = 0
        for index in range(count):
            start = self.keys.size
            self.keys.append(records[index].key, self.width)
            self.append_key(&records[index])
            rewritten[index] = records[index]
            rewritten[index].key_size = self.keys.size - start
            self.keys.append(records[index].key + records[index].key_size, records[index].hint_size)
        cdef const uint8_t* key = self.keys.data
        for index in range(count):
            rewritten[index].key = key
            key += rewritten[index].key_size + rewritten[index].hint_size
        return self.sink.put(rewritten, count)


@cython.final
cdef class OrderStage(KeyRewriter):
    """Rewrites keys for sorting. `value_order` is 1, -1, or 0 to leave values in input order."""

    cdef int value_order

    def __init__(self, size_t width, bint descending, int value_order, Sink sink):
        super().__init__(width, descending, sink)
        self.value_order = value_order

    cdef int append_key(self, const Record* record) except -1:
        cdef size_t start = self.keys.size
        append_escaped(self.keys, record.key + self.width, record.key_size - self.width)
        if self.key_flip:
            flip_from(self.keys, start)
        return self.append_value(record[0]) if self.value_order else 0

    cdef int append_value(self, Record record) except -1:
        cdef size_t start = self.keys.size
        try:
            encode_nested_key(self.keys, decode_value(&record.value), 0)
        except (TypeError, ValueError) as error:
            record = without_part(&record, self.width)
            raise user_code_failed("sort of values", decode_key(&record), error) from None
        if self.value_order < 0:
            self.keys.append_byte(END)  # or 1, which 1.5 starts with, would still come first
            flip_from(self.keys, start)
        return 0


@cython.final
cdef class UnorderStage(KeyRewriter):
    """Gives sorted records their own keys back."""

    cdef int append_key(self, const Record* record) except -1:
        cdef const uint8_t* cursor = record.key + self.width
        return append_unescaped(self.keys, &cursor, self.key_flip)
