# Records travel in batches from one Sink to the next, all the way from mapper to writer.
cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastmr._ext.base.bits cimport (
    copy_padded, load64, read_varint, swap_bytes, trailing_zeros, unlikely, write_varint
)
from fastmr._ext.base.memory cimport Buffer


cdef enum:
    BATCH_RECORDS = 256
    BATCH_BYTES = 32 << 10
    MAX_RECORD_BYTES = 256 << 20
    MAX_HEADER_BYTES = 15  # three varints
    PREFIX_BYTES = 7


# An encoded key (serial/keys.pxd) and value (serial/values.pxd). The bytes are borrowed, and
# lie in padded memory: 32 bytes past the end of each may be read.
cdef struct Record:
    const uint8_t* key  # key_size bytes that order by memcmp, then hint_size that do not count
    const uint8_t* value
    uint32_t key_size
    uint32_t hint_size
    uint32_t value_size


cdef class Sink:
    # Take up to BATCH_RECORDS records, which stay valid only until the call returns.
    cdef int put(self, const Record* records, size_t count) except -1
    # No more records will come: pass on what is held. The sink downstream stays open.
    cpdef close(self)


# Builds records for a sink: append a key to `bytes`, `end_key`, append a value, `end_record`.
@cython.final
cdef class Batch:
    cdef Sink sink
    cdef Buffer bytes
    cdef Record[BATCH_RECORDS] records  # sizes only: `bytes` may move until the flush
    cdef size_t count
    cdef size_t finished  # where the last whole record ends in `bytes`

    cdef int flush(self) except -1
    cdef int refuse_record(self) except -1

    cdef inline void end_key(self, size_t hint_size) noexcept:
        self.records[self.count].key_size = self.bytes.size - self.finished - hint_size
        self.records[self.count].hint_size = hint_size

    cdef inline int copy_key(self, const Record* record) except -1:
        """Start a record with another's key."""
        cdef size_t size = record.key_size + record.hint_size
        self.bytes.advance_to(copy_padded(self.bytes.reserve(size), record.key, size))
        self.end_key(record.hint_size)
        return 0

    cdef inline int copy_value(self, const Record* record) except -1:
        """End a record with another's value."""
        cdef size_t size = record.value_size
        self.bytes.advance_to(copy_padded(self.bytes.reserve(size), record.value, size))
        return self.end_record()

    cdef inline int end_record(self) except -1:
        cdef Record* record = &self.records[self.count]
        cdef size_t size = self.bytes.size - self.finished
        if unlikely(size > MAX_RECORD_BYTES):
            return self.refuse_record()
        record.value_size = size - record.key_size - record.hint_size
        self.finished = self.bytes.size
        self.count += 1
        if unlikely(self.count == BATCH_RECORDS or self.finished >= BATCH_BYTES):
            return self.flush()
        return 0


cdef inline size_t record_bytes(const Record* record) noexcept nogil:
    return <size_t>record.key_size + record.hint_size + record.value_size


cdef inline Record without_part(const Record* record, size_t width) noexcept nogil:
    """The record without the `width` bytes of part number that start its key."""
    return Record(record.key + width, record.value, record.key_size - width, record.hint_size,
                  record.value_size)


cdef inline uint8_t* pack_record(uint8_t* target, const Record* record) noexcept nogil:
    """The stored form, at most MAX_HEADER_BYTES more than record_bytes. Returns the end."""
    target = write_varint(target, <uint64_t>record.key_size << 1 | (record.hint_size != 0))
    target = write_varint(target, record.value_size)
    if unlikely(record.hint_size):
        target = write_varint(target, record.hint_size)
    target = copy_padded(target, record.key, record.key_size + record.hint_size)
    return copy_padded(target, record.value, record.value_size)


cdef inline const uint8_t* unpack_record(const uint8_t* source, Record* record) noexcept nogil:
    cdef uint64_t head = read_varint(&source)
    record.key_size = head >> 1
    record.value_size = read_varint(&source)
    record.hint_size = read_varint(&source) if unlikely(head & 1) else 0
    record.key = source
    record.value = source + record.key_size + record.hint_size
    return record.value + record.value_size


cdef inline uint64_t key_prefix(const uint8_t* key, size_t size) noexcept nogil:
    """Seven bytes and a length (8 for any longer key), as a number that orders as keys do."""
    cdef uint64_t mask = ~(~<uint64_t>0 >> 8 * min(size, <size_t>PREFIX_BYTES))
    return swap_bytes(load64(key)) & mask | min(size, <size_t>8)


cdef inline bint is_whole_key(uint64_t prefix) noexcept nogil:
    return <uint8_t>prefix <= PREFIX_BYTES


cdef inline size_t shared_size(const uint8_t* left, const uint8_t* right,
                               size_t limit) noexcept nogil:
    """How many of the first `limit` bytes agree."""
    cdef size_t at = 0
    cdef uint64_t difference
    while at < limit:
        difference = load64(left + at) ^ load64(right + at)
        if difference:
            return min(at + trailing_zeros(difference) // 8, limit)
        at += 8
    return limit


cdef inline int compare_keys(const uint8_t* left, size_t left_size,
                             const uint8_t* right, size_t right_size) noexcept nogil:
    cdef size_t limit = min(left_size, right_size), at = shared_size(left, right, limit)
    if at < limit:
        return <int>left[at] - right[at]
    return (left_size > right_size) - (left_size < right_size)


cdef inline bint same_key(const Record* left, const Record* right) noexcept nogil:
    return (left.key_size == right.key_size
            and shared_size(left.key, right.key, left.key_size) == left.key_size)
