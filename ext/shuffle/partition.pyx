"""Partitioners. A record's part becomes the first bytes of its key, so parts sort apart."""

import operator

from fastmr.errors import JobError, user_code_failed

cimport cython

from fastmr._ext.base.bits cimport copy_padded, load32, store64, swap_bytes
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport (
    BYTES_KEY, NONE_KEY, NUMBER_KEY, decode_key, encode_key, has_int_part, is_str_key, take_int_key
)
from fastmr._ext.serial.values cimport decode_value
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Sink, without_part


def hash_partition(key, Py_ssize_t reducers):
    """The default part of a key: Hadoop's, for a str as Text and an int as LongWritable."""
    if reducers < 1:
        raise ValueError(f"reducers must be at least 1, not {reducers}")
    cdef Buffer encoded = Buffer()
    cdef size_t hint_size = encode_key(encoded, key)
    cdef Record record = Record(encoded.data, NULL, encoded.size - hint_size, hint_size, 0)
    return Partitioner().partition(&record, reducers)


cdef uint32_t hash_code(const Record* record) noexcept nogil:
    cdef const uint8_t* cursor = record.key
    cdef const uint8_t* end = cursor + record.key_size
    cdef uint32_t low_bits
    if is_str_key(record):
        return java_hash(1, cursor, record.key_size)
    if cursor[0] == BYTES_KEY:
        return java_hash(1, cursor + 1, record.key_size - 1)
    if cursor[0] == NONE_KEY:
        return 0
    if has_int_part(cursor):
        low_bits = take_int_key(&cursor)
        return java_hash(low_bits, cursor, end - cursor)  # what is left is the fraction, if any
    if cursor[0] == NUMBER_KEY and record.key_size > 2:
        return swap_bytes(load32(end - 4)) >> 32
    return java_hash(1, cursor, record.key_size)


cdef class Partitioner(Recipe):
    """The hash partitioner, and the base of other compiled ones."""

    cdef Py_ssize_t partition(self, const Record* record, Py_ssize_t reducers) except -1:
        return (hash_code(record) & 0x7FFFFFFF) % <uint32_t>reducers


@cython.final
cdef class FunctionPartitioner(Partitioner):
    """Asks a Python function of (key, value, reducers)."""

    cdef object function

    def __init__(self, function):
        self.function = function

    cdef Py_ssize_t partition(self, const Record* record, Py_ssize_t reducers) except -1:
        cdef const uint8_t* value = record.value
        key = decode_key(record)
        try:
            part = operator.index(self.function(key, decode_value(&value), reducers))
        except Exception as error:
            raise user_code_failed("partitioner", key, error) from None
        if not 0 <= part < reducers:
            raise JobError(f"the partitioner gave {part} for key {key!r}, not 0 to {reducers - 1}")
        return part


@cython.final
cdef class PartitionStage(Sink):
    """Puts each record's part, in `width` big-endian bytes, before its key."""

    cdef Partitioner partitioner
    cdef Sink sink
    cdef Buffer keys
    cdef Py_ssize_t reducers, width

    def __cinit__(self, Partitioner partitioner not None, reducers, width, Sink sink not None):
        self.partitioner, self.reducers, self.width, self.sink = partitioner, reducers, width, sink
        self.keys = Buffer()

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef Record[BATCH_RECORDS] prefixed
        cdef size_t index, part, size = 0
        for index in range(count):
            size += self.width + records[index].key_size + records[index].hint_size
        cdef uint8_t* target = self.keys.reserve(size)
        for index in range(count):
            part = self.partitioner.partition(&records[index], self.reducers)
            prefixed[index] = records[index]
            prefixed[index].key = target
            prefixed[index].key_size += self.width
            store64(target, swap_bytes(part << (64 - 8 * self.width)))
            target = copy_padded(target + self.width, records[index].key,
                                 records[index].key_size + records[index].hint_size)
        return self.sink.put(prefixed, count)


@cython.final
cdef class UnpartitionStage(Sink):
    """Takes the part off each key again."""

    cdef Sink sink
    cdef size_t width

    def __cinit__(self, size_t width, Sink sink not None):
        self.width, self.sink = width, sink

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef Record[BATCH_RECORDS] bare
        cdef size_t index
        for index in range(count):
            bare[index] = without_part(&records[index], self.width)
        return self.sink.put(bare, count)
