"""Writes a SequenceFile."""

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport store32, swap_bytes, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.hadoop.coders cimport Coder, DefaultCoders
from fastmr._ext.serial.datastream cimport DataOutput
from fastmr._ext.serial.keys cimport key_to_value
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.text.writer cimport BufferedWriter


cdef enum:  # both as in Hadoop
    SYNC_INTERVAL = 100 << 10
    BLOCK_BYTES = 1_000_000


@cython.final
cdef class Column:
    """The keys or the values. Without a `coder`, the first one settles their type."""

    cdef str role
    cdef Coder coder
    cdef DefaultCoders defaults  # None if the type is named
    cdef DataOutput sizes, fields  # of the block being built

    def __cinit__(self, str role, Coder coder, DefaultCoders defaults):
        self.role, self.coder, self.defaults = role, coder, defaults if coder is None else None
        self.sizes, self.fields = DataOutput(), DataOutput()

    cdef inline int settle(self, const uint8_t* value) except -1:
        if self.defaults is not None and unlikely(self.defaults.of(value) is not self.coder):
            if self.coder is not None:
                raise TypeError(mixed_types(self.role, self.coder.cls.java_class,
                                            self.defaults.of(value).cls.java_class))
            self.coder = self.defaults.of(value)
        return 0

    cdef inline int add(self, const uint8_t* value) except -1:
        cdef size_t start = self.fields.bytes.size
        self.coder.write(&value, self.fields)
        self.sizes.write_vlong(self.fields.bytes.size - start)
        return 0


def mixed_types(role, one, other):
    one, other = sorted(name.rpartition(".")[2] for name in (one, other))
    return (f"a SequenceFile's {role}s are of one type, but these are {one} and {other}; "
            f"convert them, or name a {role}_type that takes both")


@cython.final
cdef class SequenceWriter(BufferedWriter):
    """`header` lacks the classes. It is written, as `head`, once they are known."""

    cdef readonly bytes head
    cdef object header, codec
    cdef bytes mark
    cdef bint has_blocks
    cdef Column keys, values
    cdef DataOutput file  # writes to `out`
    cdef Buffer key
    cdef size_t pending  # records in the block being built
    cdef size_t unmarked  # bytes since the last sync mark

    def __init__(self, stream, header, Coder key, Coder value,
                 DefaultCoders defaults not None):
        super().__init__(stream)
        self.header, self.codec = header, header.codec
        self.mark, self.has_blocks = header.mark, header.has_blocks
        self.keys, self.values = Column("key", key, defaults), Column("value", value, defaults)
        self.file, self.key = DataOutput(), Buffer()
        self.file.bytes = self.out

    cdef int render(self, const Record* record) except -1:
        self.key.size = 0
        key_to_value(self.key, record)
        self.keys.settle(self.key.data)
        self.values.settle(record.value)
        if unlikely(self.head is None):
            self.write_head()
        if not self.has_blocks:
            return self.write_record(self.key.data, record.value)
        self.keys.add(self.key.data)
        self.values.add(record.value)
        self.pending += 1
        # Counting the records too ends a block of NullWritables, which have no bytes.
        cdef size_t size = self.keys.fields.bytes.size + self.values.fields.bytes.size
        return self.write_block() if size + self.pending >= BLOCK_BYTES else 0

    cdef int write_head(self) except -1:
        cdef Column column
        header = self.header
        for column in (self.keys, self.values):
            if column.coder is not None:
                header = header._replace(**{f"{column.role}_class": column.coder.cls.java_class})
        self.head = bytes(header)
        self.file.write(self.head)
        return 0

    cdef int write_record(self, const uint8_t* key, const uint8_t* value) except -1:
        cdef Buffer out = self.out
        if unlikely(self.unmarked >= SYNC_INTERVAL):
            self.file.write(self.mark)
            self.unmarked = 0
        cdef size_t start = out.size
        self.file.put_bits(0, 8)  # the two sizes, filled in below
        self.keys.coder.write(&key, self.file)
        store32(out.data + start + 4, swap_bytes(out.size - start - 8) >> 32)
        if self.codec is None:
            self.values.coder.write(&value, self.file)
        else:
            self.values.coder.write(&value, self.values.fields)
            self.file.write(self.pack(self.values.fields))
        store32(out.data + start, swap_bytes(out.size - start - 8) >> 32)
        self.unmarked += out.size - start
        return 0

    cdef int write_block(self) except -1:
        self.file.write(self.mark)
        self.file.write_vlong(self.pending)
        for buffer in (self.keys.sizes, self.keys.fields, self.values.sizes, self.values.fields):
            packed = self.pack(buffer)
            self.file.write_vlong(len(packed))
            self.file.write(packed)
        self.pending = 0
        return 0

    cdef bytes pack(self, DataOutput buffer):
        """Compress and empty it."""
        packed = self.codec.compress(buffer.bytes)
        buffer.bytes.size = 0
        return packed

    cpdef close(self):
        if self.head is None:
            self.write_head()
        if self.pending:
            self.write_block()
        BufferedWriter.close(self)
