"""Spill runs: written with write(), read through mmap. runs.pxd describes the format."""

import os
import zlib

from fastmr.errors import JobError

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.errno cimport errno
from libc.string cimport memset
from posix.mman cimport MADV_DONTNEED, MAP_FAILED, MAP_SHARED, PROT_READ, madvise

from fastmr._ext.base.bits cimport prefetch
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.base.sanitizer cimport map_pages, unmap_pages
from fastmr._ext.serial.keys cimport decode_key
from fastmr._ext.serial.values cimport decode_value
from fastmr._ext.shuffle.records cimport (
    BATCH_RECORDS, MAX_HEADER_BYTES, Sink, compare_keys, pack_record, record_bytes, shared_size,
    unpack_record
)


cdef enum:
    MAX_BLOCK_BYTES = 32 << 10
    MIN_BLOCKS = 256  # even a small run gets enough blocks to be cut evenly
    WRITE_BYTES = 256 << 10
    RELEASE_BYTES = 256 << 10  # a multiple of any page size

cdef object fast_crc32 = None


cdef uint32_t checksum(const uint8_t* start, const uint8_t* end) except? 0:
    global fast_crc32
    view = PyMemoryView_FromMemory(<char*>start, end - start, PyBUF_READ)
    if end - start < 4096:  # the same sum, and a small job is spared the import
        return zlib.crc32(view)
    if fast_crc32 is None:
        from isal.isal_zlib import crc32 as fast_crc32
    return fast_crc32(view)


@cython.final
cdef class RunWriter(Sink):
    """Writes records to a binary stream as a run of about `expected_size` bytes."""

    cdef object stream
    cdef Buffer pending, blocks, keys, last_key
    cdef size_t block_bytes
    cdef size_t written  # bytes before `pending`
    cdef size_t block_start  # in `pending`
    cdef readonly size_t records

    def __cinit__(self, stream, size_t expected_size=1 << 30):
        self.stream = stream
        self.pending, self.blocks, self.keys, self.last_key = Buffer(), Buffer(), Buffer(), Buffer()
        self.block_bytes = max(<size_t>1, min(expected_size // MIN_BLOCKS, <size_t>MAX_BLOCK_BYTES))

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef Buffer pending = self.pending
        cdef const Record* record
        cdef size_t index
        for index in range(count):
            record = &records[index]
            if pending.size == self.block_start:
                self.open_block(record)
            pending.advance_to(
                pack_record(pending.reserve(MAX_HEADER_BYTES + record_bytes(record)), record)
            )
            if pending.size - self.block_start >= self.block_bytes:
                self.last_key.size = 0
                self.last_key.append(record.key, record.key_size)
                self.close_block()
        self.records += count
        return 0

    cdef int open_block(self, const Record* first) except -1:
        cdef size_t size = min(<size_t>first.key_size, self.last_key.size)
        size = min(shared_size(first.key, self.last_key.data, size) + 1, <size_t>first.key_size)
        cdef Block block = Block(self.written + self.pending.size, self.keys.size, size, 0)
        self.keys.append(first.key, size)
        return self.blocks.append(&block, sizeof(Block))

    cdef int close_block(self) except -1:
        cdef Block* block = <Block*>(self.blocks.data + self.blocks.size) - 1
        block.checksum = checksum(self.pending.data + self.block_start,
                                  self.pending.data + self.pending.size)
        if self.pending.size >= WRITE_BYTES:
            # In aligned steps, which the page cache can keep in large pages.
            self.write_pending(self.pending.size // WRITE_BYTES * WRITE_BYTES)
        self.block_start = self.pending.size
        return 0

    cdef int write_pending(self, size_t size) except -1:
        self.stream.write(memoryview(self.pending)[:size])
        self.written += size
        self.pending.drop(size)
        return 0

    cpdef close(self):
        if self.pending.size > self.block_start:
            self.close_block()
        cdef Block end = Block(self.written + self.pending.size, 0, 0, 0)
        cdef Trailer trailer
        memset(&trailer, 0, sizeof(Trailer))
        self.pending.append(trailer.padding, -end.offset & 7)
        cdef size_t start = self.pending.size
        trailer.blocks_offset = self.written + start
        trailer.block_count = self.blocks.size // sizeof(Block)
        self.pending.append(self.blocks.data, self.blocks.size)
        self.pending.append(&end, sizeof(Block))
        self.pending.append(self.keys.data, self.keys.size)
        self.pending.append(trailer.padding, -self.keys.size & 7)
        cdef size_t summed = <uint8_t*>&trailer.checksum - <uint8_t*>&trailer
        self.pending.append(&trailer, summed)  # aligned in the file, but not in the buffer
        trailer.checksum = checksum(self.pending.data + start,
                                    self.pending.data + self.pending.size)
        self.pending.append(<uint8_t*>&trailer + summed, sizeof(Trailer) - summed)
        self.write_pending(self.pending.size)


@cython.final
cdef class RunReader:
    """A mapped run, which iterates as (key, value) pairs. It holds no file descriptor."""

    def __cinit__(self, path):
        self.path = str(path)
        cdef void* mapped
        with open(path, "rb", buffering=0) as file:
            self.mapping_size = os.fstat(file.fileno()).st_size
            if self.mapping_size < sizeof(Trailer) or self.mapping_size & 7:
                raise damaged(self.path)
            mapped = map_pages(self.mapping_size, PROT_READ, MAP_SHARED, file.fileno(), 0)
            if mapped == MAP_FAILED:
                raise OSError(errno, os.strerror(errno), path)
            self.mapping = <const uint8_t*>mapped
        self._read_index()
        self.cursor = self.checked = self.mapping
        self.end = self.mapping + self.blocks[self.block_count].offset

    def __dealloc__(self):
        if self.mapping != NULL:
            unmap_pages(self.mapping, self.mapping_size)

    cdef int _read_index(self) except -1:
        cdef const Trailer* trailer = <const Trailer*>(self.mapping + self.mapping_size) - 1
        if trailer.blocks_offset > self.mapping_size - sizeof(Trailer):
            raise damaged(self.path)
        self._check(self.mapping + trailer.blocks_offset, <const uint8_t*>&trailer.checksum,
                    trailer.checksum)
        self.blocks = <const Block*>(self.mapping + trailer.blocks_offset)
        self.block_count = trailer.block_count
        self.keys = <const uint8_t*>(self.blocks + self.block_count + 1)
        return 0

    cdef int _check(self, const uint8_t* start, const uint8_t* end, uint64_t expected) except -1:
        if checksum(start, end) != expected:
            raise damaged(self.path)
        return 0

    def samples(self, size_t limit):
        """Up to `limit` evenly spread (start of a key, bytes from there to the next sample)."""
        cdef size_t index, step = self.block_count // limit + 1
        cdef const Block* block
        samples = []
        for index in range(0, self.block_count, step):
            block = &self.blocks[index]
            size = self.blocks[min(index + step, self.block_count)].offset - block.offset
            samples.append((self.keys[block.key_offset:block.key_offset + block.key_size], size))
        return samples

    def select(self, start not None, end):
        """Read only from `start` up to, but without, `end` (None: the run's end).

        Each is a key, or an offset in the file, which stands for the first block from there on.
        """
        cdef size_t last_block
        if end is not None:
            self.end = self._find(end, &last_block)
        self.cursor = self.checked = self._find(start, &self.block)
        self._release(0, self.mapping_size)
        self.released = (self.cursor - self.mapping) // RELEASE_BYTES * RELEASE_BYTES

    cdef const uint8_t* _find(self, place, size_t* block) except NULL:
        if isinstance(place, bytes):
            return self._find_key(place, block)
        cdef size_t offset = place
        block[0] = 0
        while block[0] < self.block_count and self.blocks[block[0]].offset < offset:
            block[0] += 1
        return self.mapping + self.blocks[block[0]].offset

    cdef size_t _block_before(self, const uint8_t* key, size_t size) noexcept:
        """The last block whose own key is below this one; every record before it is too."""
        cdef size_t middle, low = 0, high = self.block_count
        cdef const Block* block
        while high - low > 1:
            middle = (low + high) // 2
            block = &self.blocks[middle]
            if compare_keys(self.keys + block.key_offset, block.key_size, key, size) < 0:
                low = middle
            else:
                high = middle
        return low

    cdef const uint8_t* _find_key(self, bytes key, size_t* block) except NULL:
        """Where the first record at or above `key` starts, and in which block."""
        cdef Buffer padded = Buffer(len(key))
        padded.append(<const char*>key, len(key))
        block[0] = self._block_before(padded.data, padded.size)
        cdef const uint8_t* cursor = self.mapping + self.blocks[block[0]].offset
        if not self.block_count:
            return cursor
        cdef const uint8_t* end = self.mapping + self.blocks[block[0] + 1].offset
        cdef const uint8_t* following
        cdef Record record
        self._check(cursor, end, self.blocks[block[0]].checksum)
        while cursor < end:
            following = unpack_record(cursor, &record)
            if compare_keys(record.key, record.key_size, padded.data, padded.size) >= 0:
                return cursor
            cursor = following
        block[0] += 1
        return cursor

    cdef bint advance(self) except -1:
        if self.is_exhausted():
            return False
        cdef const Block* block = &self.blocks[self.block]
        cdef size_t consumed = block.offset // RELEASE_BYTES * RELEASE_BYTES
        if consumed > self.released:
            # From one step back: a fault maps the pages around it, released ones too.
            self._release(max(self.released, <size_t>RELEASE_BYTES) - RELEASE_BYTES, consumed)
            self.released = consumed
        self._check(self.mapping + block.offset, self.mapping + block[1].offset, block.checksum)
        self.checked = min(self.mapping + block[1].offset, self.end)
        self.block += 1
        return True

    cdef void _release(self, size_t start, size_t end) noexcept:
        """The pages stay readable, but no longer count as resident."""
        madvise(<void*>(self.mapping + start), end - start, MADV_DONTNEED)

    cdef Py_ssize_t read_batch(self, Record* records, Py_ssize_t limit=BATCH_RECORDS) except -1:
        if self.cursor >= self.checked and not self.advance():
            return 0
        cdef const uint8_t* cursor = self.cursor
        cdef Py_ssize_t count = 0
        while cursor < self.checked and count < limit:
            prefetch(cursor + 512)
            cursor = unpack_record(cursor, &records[count])
            count += 1
        self.cursor = cursor
        return count

    def pump(self, Sink sink not None):
        """Put the records into a sink as they are, and return how many there were."""
        cdef Record[BATCH_RECORDS] records
        cdef size_t count, total = 0
        while count := self.read_batch(records):
            sink.put(records, count)
            total += count
        return total

    def __iter__(self):
        return self

    def __next__(self):
        cdef Record record
        if self.cursor >= self.checked and not self.advance():
            raise StopIteration
        self.cursor = unpack_record(self.cursor, &record)
        return decode_key(&record), decode_value(&record.value)


cdef object damaged(str path):
    return JobError(f"{path}: this scratch file is damaged; check the disk, and run again")
