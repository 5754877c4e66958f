"""The interface that every stage implements, and the builder of its batches."""

cimport cython

from fastmr.errors import JobError


cdef class Sink:
    """Receives batches of encoded records."""

    cdef int put(self, const Record* records, size_t count) except -1:
        raise NotImplementedError

    cpdef close(self):
        pass


@cython.final
cdef class Batch:
    """Stages new records, and hands them to a sink when there are enough."""

    def __cinit__(self, Sink sink not None):
        self.sink = sink
        self.bytes = Buffer(2 * BATCH_BYTES)

    cdef int flush(self) except -1:
        cdef const uint8_t* cursor = self.bytes.data
        cdef size_t index, count = self.count
        cdef Record* record
        for index in range(count):
            record = &self.records[index]
            record.key = cursor
            record.value = cursor + record.key_size + record.hint_size
            cursor = record.value + record.value_size
        self.count = self.finished = self.bytes.size = 0
        return self.sink.put(self.records, count) if count else 0

    cdef int refuse_record(self) except -1:
        size = self.bytes.size - self.finished
        self.bytes.size = self.finished
        raise JobError(
            f"a record of {size:,} bytes is over the limit of {MAX_RECORD_BYTES >> 20} MiB"
        )
