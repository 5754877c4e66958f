"""A key's values, as a Python reducer sees them."""

import os

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport copy_padded, unlikely
from fastmr._ext.serial.values cimport decode_value
from fastmr._ext.shuffle.runs cimport checksum

cdef size_t MAX_CHUNK_BYTES = 4 << 20


@cython.final
cdef class Overflow:
    """Chunks of values in a file with no name, which goes when the last reader does."""

    cdef object file
    cdef list ends, checksums

    def __cinit__(self, str folder):
        import tempfile
        self.file, self.ends, self.checksums = tempfile.TemporaryFile(dir=folder), [0], []

    def __del__(self):
        if self.file is not None:
            self.file.close()

    cdef int append(self, Buffer chunk) except -1:
        self.file.write(chunk)
        self.file.flush()
        self.ends.append(self.file.tell())
        self.checksums.append(checksum(chunk.data, chunk.data + chunk.size))
        return 0

    cdef bytes read(self, size_t index):
        start, end = self.ends[index], self.ends[index + 1]
        cdef bytes chunk = os.pread(self.file.fileno(), end - start, start)
        cdef const uint8_t* data = chunk
        if checksum(data, data + len(chunk)) != self.checksums[index]:
            raise OSError("a scratch file of values is damaged; check the disk, and run again")
        return chunk


@cython.final
cdef class ValuesBuilder:
    def __cinit__(self, size_t memory, str scratch):
        # A chunk is in memory up to three times: as built, as taken, and as read back.
        self.pending, self.limit = Buffer(), min(memory // 4, MAX_CHUNK_BYTES)
        self.scratch = scratch

    cdef int add(self, const Record* records, size_t count) except -1:
        cdef Buffer pending = self.pending
        cdef size_t index, size
        for index in range(count):
            size = records[index].value_size
            pending.advance_to(copy_padded(pending.reserve(size), records[index].value, size))
        self.count += count
        if unlikely(pending.size > self.limit):
            if self.overflow is None:
                self.overflow = Overflow(self.scratch)
            (<Overflow>self.overflow).append(pending)
            pending.size = 0
        return 0

    cdef object take(self):
        cdef Values values = Values.__new__(Values)
        values.overflow, values.count = self.overflow, self.count
        values.tail = self.pending.data[:self.pending.size]
        self.overflow = None
        self.count = self.pending.size = 0
        return values


@cython.final
@cython.freelist(4)
@cython.no_gc
cdef class Values:
    """The values of one key: they have a length, and decode afresh on each iteration."""

    cdef Overflow overflow
    cdef bytes tail  # the values after those in the overflow
    cdef object decoded
    cdef size_t count

    def __len__(self):
        return self.count

    def __iter__(self):
        cdef ValuesIterator iterator = ValuesIterator.__new__(ValuesIterator)
        iterator.values, iterator.left = self, self.count
        return iterator

    def __getitem__(self, index):
        """Indexing, which NumPy also looks for, brings all the values into memory."""
        if self.decoded is None:
            self.decoded = list(self)
        return self.decoded.__getitem__(index)

    def __repr__(self):
        return f"<{self.count} values>"

    def __reduce__(self):
        """Written as a value themselves, they arrive as a list."""
        return list, (list(self),)


@cython.final
@cython.freelist(4)
@cython.no_gc
cdef class ValuesIterator:
    cdef Values values
    cdef bytes chunk  # keeps the bytes under the cursor alive
    cdef const uint8_t* cursor
    cdef const uint8_t* end
    cdef size_t left, chunks_read

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        if self.cursor == self.end:
            self.next_chunk()
        value = decode_value(&self.cursor)
        self.left -= 1
        return value

    cdef int next_chunk(self) except -1:
        cdef Overflow overflow = self.values.overflow
        if overflow is not None and self.chunks_read + 1 < <size_t>len(overflow.ends):
            self.chunk = overflow.read(self.chunks_read)
            self.chunks_read += 1
        else:
            self.chunk = self.values.tail
        self.cursor = self.chunk
        self.end = self.cursor + len(self.chunk)
        return 0
