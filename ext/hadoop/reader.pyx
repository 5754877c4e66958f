"""Reads the records of one split of a SequenceFile.

Sync marks cut the file into stretches. A split owns those whose mark starts in it, and the first
split also the stretch after the header.
"""

from fastmr.errors import FastmrError, JobError, user_traceback

cimport cython
from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t
from libc.string cimport memcmp

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.hadoop.coders cimport Coder
from fastmr._ext.serial.datastream cimport DataInput
from fastmr._ext.serial.keys cimport BYTES_KEY, MAX_INT_KEY_BYTES, encode_key, put_int_key
from fastmr._ext.serial.values cimport BYTES, STR, decode_value, is_int, take_int, take_sized
from fastmr._ext.shuffle.records cimport MAX_RECORD_BYTES, Batch, Sink
from fastmr._ext.text.scan cimport memmem


cdef enum:
    READ_BYTES = 128 << 10
    MARK_BYTES = 20  # -1, then the file's 16 sync bytes
    MAX_VLONG_BYTES = 9
    MAX_BUFFER_BYTES = 2 * MAX_RECORD_BYTES  # each of a block's four


@cython.final
cdef class SequenceReader:
    """`stream` stands just after the header, and is closed at the end."""

    cdef object __weakref__
    cdef public object records_before  # gives the number of records before the split
    cdef object name, stream, codec
    cdef bytes mark
    cdef bint has_blocks, done
    cdef Coder key_coder, value_coder
    cdef int64_t start, end, records
    cdef int64_t fetched  # the file offset of the end of `window`
    cdef int64_t offset  # of the record or block being read
    cdef Buffer window, spare
    cdef DataInput file  # what is unread of `window`
    cdef DataInput key, value  # the current record
    cdef DataInput key_sizes, keys, value_sizes, values  # what is unread of the current block
    cdef int64_t left_in_block

    def __cinit__(self, split, stream, header, Coder key not None, Coder value not None):
        self.name, self.stream, self.codec = split.name, stream, header.codec
        self.mark, self.has_blocks = header.mark, header.has_blocks
        assert len(self.mark) == MARK_BYTES
        self.key_coder, self.value_coder = key, value
        self.start, self.end = split.start, INT64_MAX if split.end >= split.size else split.end
        self.window, self.spare = Buffer(2 * READ_BYTES), Buffer()
        self.file, self.key, self.value = DataInput(), DataInput(), DataInput()
        self.fetched = header.size
        if self.start:
            self.find_first_mark()

    def __iter__(self):
        return self

    def __next__(self):
        try:
            if self.advance():
                pair = (self.key_coder.read_object(self.key, self.spare),
                        self.value_coder.read_object(self.value, self.spare))
                self.check_used_up()
                return pair
        except Exception as error:
            raise self.explain(error) from None
        raise StopIteration

    def pump(self, Sink sink not None):
        """Put the records into a sink, and return how many there were."""
        cdef Batch batch = Batch(sink)
        if not self.key_coder.gives_keys:
            raise JobError(f"{self.name}: a {self.key_coder.cls.__name__} cannot be a job's key; "
                           "give the job a mapper that makes one from it")
        while self.transcode(batch):
            batch.end_record()
        batch.flush()
        return self.records

    def count(self):
        while self.advance():
            pass
        return self.records

    def current_line(self):
        return self.records_before() + self.records

    cdef bint transcode(self, Batch batch) except -1:
        try:
            if not self.advance():
                return False
            self.spare.size = 0
            self.key_coder.read(self.key, self.spare, 0)
            batch.end_key(append_as_key(batch.bytes, self.spare.data))
            self.value_coder.read(self.value, batch.bytes, 0)
            self.check_used_up()
            return True
        except Exception as error:
            raise self.explain(error) from None

    cdef object explain(self, error):
        if isinstance(error, (OSError, MemoryError)):
            return error
        if isinstance(error, FastmrError):
            return JobError(f"{self.name}: {str(error).removeprefix(f'{self.name}: ')}")
        place = f"the {'block' if self.has_blocks else 'record'} at byte {self.offset:,}"
        if isinstance(error, (EOFError, ValueError)):
            return JobError(f"{self.name}: {place} is damaged, or not of its type: {error}")
        return JobError(f"{self.name}: could not read {place}\n{user_traceback(error)}")

    cdef inline int check_used_up(self) except -1:
        if unlikely(self.key.cursor != self.key.end or self.value.cursor != self.value.end):
            raise ValueError(f"{self.key.remaining + self.value.remaining} bytes are left over")
        return 0

    cdef inline int64_t position(self) noexcept:
        return self.fetched - (self.file.end - self.file.cursor)

    cdef inline bint has(self, int64_t size) except -1:
        """Whether `file` holds, or could be made to hold, so many bytes."""
        return likely(self.file.end - self.file.cursor >= size) or self.fill(size)

    cdef bint fill(self, size_t size) except -1:
        """The window grows only as bytes arrive, whatever a length field claims."""
        cdef size_t wanted, count = 1
        self.window.drop(self.window.size - (self.file.end - self.file.cursor))
        while count and self.window.size < size:
            wanted = max(<size_t>READ_BYTES, min(size - self.window.size, self.window.size))
            room = PyMemoryView_FromMemory(<char*>self.window.reserve(wanted), wanted, PyBUF_WRITE)
            self.file.reset(self.window.data, self.window.size)
            count = self.stream.readinto(room)
            self.window.size += count
            self.fetched += count
        self.file.reset(self.window.data, self.window.size)
        return count != 0

    cdef inline int need(self, int64_t size, int64_t limit) except -1:
        if unlikely(not 0 <= size <= limit):
            raise ValueError(f"it claims to have {size:,} bytes, and the limit is {limit:,}")
        if unlikely(not self.has(size)):
            raise JobError(f"this SequenceFile is cut off, or damaged at byte {self.offset:,}")
        return 0

    cdef int find_first_mark(self) except -1:
        cdef const uint8_t* found = NULL
        self.fetched = self.stream.seek(max(self.start, self.fetched))
        while not found and self.position() < self.end and self.has(MARK_BYTES):
            found = memmem(self.file.cursor, self.file.end - self.file.cursor,
                           <const char*>self.mark, MARK_BYTES)
            self.file.cursor = found if found else self.file.end - (MARK_BYTES - 1)
        return 0 if found else self.finish()

    cdef bint finish(self) except -1:
        self.done = True
        self.stream.close()
        return False

    cdef bint advance(self) except -1:
        """Point `key` and `value` at the next record's bytes, if there is one."""
        if not (self.next_in_block() if self.has_blocks else self.next_record()):
            return False
        self.records += 1
        return True

    cdef inline bint reach_next(self) except -1:
        """Whether the file goes on, with something that this split owns."""
        self.offset = self.position()
        if unlikely(self.done or not self.has(1)):
            return self.finish()
        self.need(4, 4)
        if likely(memcmp(self.file.cursor, <const char*>self.mark, 4)):
            return True
        self.need(MARK_BYTES, MARK_BYTES)
        if memcmp(self.file.cursor, <const char*>self.mark, MARK_BYTES):
            raise ValueError("its sync mark is not the header's")
        return self.offset < self.end or self.finish()

    cdef bint next_record(self) except -1:
        cdef int32_t size = -1, key_size
        while size == -1:
            if not self.reach_next():
                return False
            size = self.file.take_bits(4)
            if size == -1:
                self.file.take(MARK_BYTES - 4)
        self.need(<int64_t>size + 4, MAX_RECORD_BYTES)
        key_size = self.file.take_bits(4)
        if unlikely(not 0 <= key_size <= size):
            raise ValueError(f"it claims to have {size:,} bytes, with a key of {key_size:,}")
        self.key.reset(self.file.take(key_size), key_size)
        if self.codec is None:
            self.value.reset(self.file.take(size - key_size), size - key_size)
        else:
            self.value = self.unpack(size - key_size, MAX_RECORD_BYTES)
        return True

    cdef bint next_in_block(self) except -1:
        while self.left_in_block == 0:
            if not self.next_block():
                return False
        self.left_in_block -= 1
        cdef int64_t size = self.key_sizes.read_vlong()
        self.key.reset(self.keys.take(size), size)
        size = self.value_sizes.read_vlong()
        self.value.reset(self.values.take(size), size)
        return True

    cdef bint next_block(self) except -1:
        for buffer in (self.key_sizes, self.keys, self.value_sizes, self.values):
            if buffer is not None and buffer.remaining:
                raise ValueError("it holds more than its count of records")
        if not self.reach_next():
            return False
        if <int32_t>self.file.take_bits(4) != -1:
            raise ValueError("it does not start with a sync mark")
        self.file.take(MARK_BYTES - 4)
        cdef int64_t count = self.read_size()
        if count < 0:
            raise ValueError(f"it claims to have {count:,} records")
        self.key_sizes, self.keys, self.value_sizes, self.values = [
            self.unpack(self.read_size(), MAX_BUFFER_BYTES) for _ in range(4)
        ]
        self.left_in_block = count
        return True

    cdef int64_t read_size(self) except? -1:
        self.has(MAX_VLONG_BYTES)
        try:
            return self.file.read_vlong()
        except EOFError:
            return self.need(MAX_VLONG_BYTES, MAX_VLONG_BYTES)  # says that the file is cut off

    cdef DataInput unpack(self, int64_t size, int64_t limit):
        self.need(size, limit)
        return DataInput(self.codec.decompress(self.file.take(size)[:size], limit))


cdef inline Py_ssize_t append_as_key(Buffer out, const uint8_t* value) except -1:
    """As `encode_key`, for a value that is encoded already."""
    cdef uint8_t tag = value[0]
    cdef size_t size
    cdef const uint8_t* data
    if is_int(value):
        out.advance_to(put_int_key(out.reserve(MAX_INT_KEY_BYTES), take_int(&value)))
        return 0
    if tag not in (STR, BYTES):
        return encode_key(out, decode_value(&value))
    if tag == BYTES:
        out.append_byte(BYTES_KEY)
    data = take_sized(&value, &size)
    return out.append(data, size)
