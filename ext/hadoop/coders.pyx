"""One coder for each kind of Writable. fastmr.writable gives them their classes."""

from fastmr._ext.serial.datastream import blank_writable
from fastmr.errors import brief

cimport cython
from libc.math cimport isinf
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport likely, load32, load64, load_double, read_varint, unlikely
from fastmr._ext.serial.values cimport (
    BIG_INT, BYTES, DICT, FALSE_VALUE, FLOAT, LIST, NONE, STR, TRUE_VALUE, TUPLE, WRITABLE,
    append_float, append_head, append_int, append_sized, decode_utf8, decode_value, encode_value,
    is_int, take_float, take_int, take_sized
)
from fastmr._ext.text.scan cimport scanner


cdef enum:
    MAX_DEPTH = 50

cdef dict MAP_IDS = {
    f"org.apache.hadoop.io.{name}": number for name, number in [
        ("ArrayWritable", -127), ("BooleanWritable", -126), ("BytesWritable", -125),
        ("FloatWritable", -124), ("IntWritable", -123), ("LongWritable", -122),
        ("MapWritable", -121), ("MD5Hash", -120), ("NullWritable", -119), ("ObjectWritable", -118),
        ("SortedMapWritable", -117), ("Text", -116), ("TwoDArrayWritable", -115),
        ("VIntWritable", -114), ("VLongWritable", -113),
    ]
}
cdef dict MAP_NAMES = {number: name for name, number in MAP_IDS.items()}


cdef class Coder:
    """The base, which stands for `cls`."""

    def __init__(self, cls):
        self.cls, self.gives_keys = cls, True

    def load(self, DataInput source not None):
        return self.read_object(source, Buffer())

    def dump(self, value, DataOutput out not None):
        cdef Buffer encoded = Buffer()
        encode_value(encoded, value)
        cdef const uint8_t* cursor = encoded.data
        self.write(&cursor, out)

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        raise NotImplementedError

    cdef object read_object(self, DataInput source, Buffer spare):
        spare.size = 0
        self.read(source, spare, 0)
        cdef const uint8_t* cursor = spare.data
        return decode_value(&cursor)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        return self.write_other(cursor, out)

    cdef int write_other(self, const uint8_t** cursor, DataOutput out) except -1:
        """For a value without the usual tag, which may be an instance of this very class."""
        cdef const uint8_t* start = cursor[0]
        cdef size_t size
        value = decode_value(cursor)
        if start[0] == WRITABLE and value.java_class == self.cls.java_class:
            start = take_sized(&start, &size)
            take_sized(&start, &size)  # its pickled class; what `write` wrote follows
            out.bytes.append(start, cursor[0] - start)
        elif hasattr(value, "tolist"):
            self.dump(value.tolist(), out)
        elif start[0] == BIG_INT:
            raise OverflowError(f"{brief(value)} does not fit a {self.cls.__name__}")
        else:
            kind = type(value).__name__
            raise TypeError(f"the {kind} {brief(value)} cannot be written as {self.cls.__name__}")
        return 0


@cython.final
cdef class DefaultCoders:
    """`choose` gives the coder for a Python value."""

    def __init__(self, choose):
        self.choose, self.by_tag = choose, [None] * 256

    cdef Coder of(self, const uint8_t* value):
        cdef uint8_t tag = value[0]
        if likely(self.by_tag[tag] is not None):
            return <Coder>self.by_tag[tag]
        cdef Coder coder = self.choose(decode_value(&value))
        if tag <= BIG_INT:  # the later tags each stand for many classes
            self.by_tag[tag] = coder
        return coder


@cython.final
cdef class NullCoder(Coder):
    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        return out.append_byte(NONE)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if cursor[0][0] != NONE:
            return self.write_other(cursor, out)
        cursor[0] += 1
        return 0


@cython.final
cdef class BooleanCoder(Coder):
    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        return out.append_byte(TRUE_VALUE if source.take_bits(1) else FALSE_VALUE)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        cdef uint8_t tag = cursor[0][0]
        if tag not in (FALSE_VALUE, TRUE_VALUE):
            return self.write_other(cursor, out)
        cursor[0] += 1
        return out.put_bits(tag == TRUE_VALUE, 1)


@cython.final
cdef class IntegerCoder(Coder):
    """Of `size` bytes; if it `varies`, in the variable-length form."""

    cdef int size
    cdef bint varies

    def __init__(self, cls, int size, bint varies=False):
        super().__init__(cls)
        self.size, self.varies = size, varies

    cdef inline int64_t checked(self, int64_t number) except? -1:
        if unlikely(number >> (8 * self.size - 1) not in (0, -1)):
            raise ValueError(f"{number} does not fit a {self.cls.__name__}")
        return number

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef int unused = 64 - 8 * self.size
        if self.varies:
            return append_int(out, self.checked(source.read_vlong()))
        return append_int(out, <int64_t>(source.take_bits(self.size) << unused) >> unused)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if not is_int(cursor[0]):
            return self.write_other(cursor, out)
        cdef int64_t number = self.checked(take_int(cursor))
        if not self.varies:
            return out.put_bits(number, self.size)
        out.write_vlong(number)
        return 0


@cython.final
cdef class FloatCoder(Coder):
    cdef int size

    def __init__(self, cls, int size):
        super().__init__(cls)
        self.size = size

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef uint64_t bits = source.take_bits(self.size)
        cdef uint32_t low = bits
        cdef float single
        memcpy(&single, &low, 4)
        return append_float(out, load_double(&bits) if self.size == 8 else single)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if not (cursor[0][0] == FLOAT or is_int(cursor[0])):
            return self.write_other(cursor, out)
        cdef double number = take_int(cursor) if is_int(cursor[0]) else take_float(cursor)
        if self.size == 8:
            return out.put_bits(load64(&number), 8)
        cdef float single = number
        if isinf(single) and not isinf(number):
            raise ValueError(f"{number} does not fit a {self.cls.__name__}")
        return out.put_bits(load32(&single), 4)


@cython.final
cdef class TextCoder(Coder):
    """Hadoop does not check that Text is UTF-8, so stray bytes pass as surrogate escapes."""

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef int64_t size = source.read_vlong()
        cdef const uint8_t* text = source.take(size)
        cdef size_t start = out.size
        append_sized(out, STR, text, size)
        if likely(scanner().is_utf8(out.data + out.size - size, size)):  # the copy is padded
            return 0
        out.size = start
        return encode_value(out, text[:size].decode("utf-8", "surrogateescape"))

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        cdef uint8_t tag = cursor[0][0]
        if tag not in (STR, BYTES):
            return self.write_other(cursor, out)
        cdef size_t size
        cdef const uint8_t* text = take_sized(cursor, &size)
        if unlikely(tag == STR and not scanner().is_utf8(text, size)):
            out.write_text(decode_utf8(text, size))
            return 0
        out.write_vlong(size)
        return out.bytes.append(text, size)


@cython.final
cdef class BytesCoder(Coder):
    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef int32_t size = source.take_bits(4)
        return append_sized(out, BYTES, source.take(size), size)

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if cursor[0][0] != BYTES:
            return self.write_other(cursor, out)
        cdef size_t size
        cdef const uint8_t* data = take_sized(cursor, &size)
        out.put_signed(size, 4)
        return out.bytes.append(data, size)


cdef int32_t read_count(DataInput source, int depth) except -1:
    """Of a container's items, each of which is taken to have a byte at least."""
    cdef int32_t count = source.take_bits(4)
    if not 0 <= count <= source.end - source.cursor:
        raise ValueError(f"{count:,} items cannot lie in {source.end - source.cursor:,} bytes")
    if depth == MAX_DEPTH:
        raise ValueError(f"a value nests more than {MAX_DEPTH} deep")
    return count


cdef inline size_t take_count(const uint8_t** cursor) noexcept nogil:
    cursor[0] += 1
    return read_varint(cursor)


@cython.final
cdef class ArrayCoder(Coder):
    cdef Coder element

    def __init__(self, cls, Coder element not None):
        self.cls, self.element = cls, element

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef int32_t count = read_count(source, depth)
        append_head(out, LIST, count)
        for _ in range(count):
            self.element.read(source, out, depth + 1)
        return 0

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if cursor[0][0] not in (LIST, TUPLE):
            return self.write_other(cursor, out)
        cdef size_t count = take_count(cursor)
        out.put_signed(count, 4)
        for _ in range(count):
            self.element.write(cursor, out)
        return 0


@cython.final
cdef class MapCoder(Coder):
    """A table of the classes that have no fixed id, then each key and value after its id.

    `find` gives the coder for a Java class name.
    """

    cdef object find
    cdef DefaultCoders defaults

    def __init__(self, cls, find, DefaultCoders defaults not None):
        self.cls, self.find, self.defaults = cls, find, defaults

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        cdef dict extra = {}
        cdef Coder coder
        for _ in range(source.take_bits(1)):
            number = source.read_byte()
            extra[number] = source.read_utf()
        cdef size_t index, count = read_count(source, depth)
        append_head(out, DICT, count)
        for index in range(2 * count):
            number = <int8_t>source.take_bits(1)
            if not (name := extra.get(number) or MAP_NAMES.get(number)):
                raise ValueError(f"a map has an item of the unlisted class {number}")
            coder = self.find(name)
            if index % 2 == 0 and isinstance(coder, (ArrayCoder, MapCoder)):
                raise ValueError(f"a map has a key of {name}, which a dict cannot have")
            coder.read(source, out, depth + 1)
        return 0

    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1:
        if cursor[0][0] != DICT:
            return self.write_other(cursor, out)
        cdef size_t count = take_count(cursor)
        cdef DataOutput items = DataOutput()
        cdef dict extra = {}
        cdef Coder coder
        for _ in range(2 * count):
            coder = self.defaults.of(cursor[0])
            name = coder.cls.java_class
            items.put_signed(MAP_IDS.get(name) or extra.setdefault(name, len(extra) + 1), 1)
            coder.write(cursor, items)
        out.put_signed(len(extra), 1)
        for name, number in extra.items():
            out.put_signed(number, 1)
            out.write_utf(name)
        out.put_signed(count, 4)
        return out.bytes.append(items.bytes.data, items.bytes.size)


@cython.final
cdef class ObjectCoder(Coder):
    """For a class with its own `write` and `read_fields`."""

    def __init__(self, cls):
        self.cls = cls

    cdef int read(self, DataInput source, Buffer out, int depth) except -1:
        return encode_value(out, self.read_object(source, None))

    cdef object read_object(self, DataInput source, Buffer spare):
        value = blank_writable(self.cls)
        cdef DataInput lent = DataInput()  # the user's code may keep it, but not the bytes
        lent.reset(source.cursor, source.end - source.cursor)
        try:
            value.read_fields(lent)
            source.cursor = lent.cursor
        finally:
            lent.reset(b"", 0)
        return value
