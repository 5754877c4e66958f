"""Java's DataOutput and DataInput, and the Writable base class that uses them."""

cimport cython
from libc.stdint cimport int8_t, int16_t, int32_t, uint32_t
from libc.string cimport memcpy

from fastmr._ext.base.bits cimport leading_zeros, load32, load64, load_double


class Writable:
    """A value type that serializes itself, as in Hadoop.

    To be in a SequenceFile, a subclass sets `java_class` to its name in Java.
    """

    __slots__ = ()
    java_class = None

    def write(self, out):
        """Write the fields to a DataOutput."""
        raise NotImplementedError(f"{type(self).__name__} must define write(out)")

    def read_fields(self, input):
        """Set the fields from a DataInput, in the order that `write` used."""
        raise NotImplementedError(f"{type(self).__name__} must define read_fields(input)")


def blank_writable(cls):
    """An instance to read fields into."""
    try:
        return cls()
    except TypeError:  # the constructor wants arguments; read_fields will set everything
        return cls.__new__(cls)


@cython.final
cdef class DataOutput:
    """Collects big-endian fields. `bytes(out)` is what was written."""

    def __cinit__(self):
        self.bytes = Buffer()

    def __bytes__(self):
        return self.bytes.data[:self.bytes.size]

    cdef int put_signed(self, int64_t number, int size) except -1:
        if number >> (8 * size - 1) not in (0, -1):
            raise OverflowError(f"{number} does not fit in {8 * size} signed bits")
        return self.put_bits(number, size)

    def write(self, bytes data not None):
        self.bytes.append(<const char*>data, len(data))

    def write_boolean(self, bint flag):
        self.put_bits(flag, 1)

    def write_byte(self, int64_t number):
        self.put_signed(number, 1)

    def write_short(self, int64_t number):
        self.put_signed(number, 2)

    def write_int(self, int64_t number):
        self.put_signed(number, 4)

    def write_long(self, int64_t number):
        self.put_signed(number, 8)

    def write_float(self, float number):
        self.put_bits(load32(&number), 4)

    def write_double(self, double number):
        self.put_bits(load64(&number), 8)

    cpdef write_vlong(self, int64_t number):
        """Hadoop's variable-length integer."""
        if -112 <= number <= 127:
            self.put_bits(number, 1)
            return
        cdef uint64_t magnitude = ~number if number < 0 else number
        cdef int size = 8 - leading_zeros(magnitude) // 8
        self.put_bits((-120 if number < 0 else -112) - size, 1)
        self.put_bits(magnitude, size)

    def write_text(self, str text not None):
        """As Hadoop's Text: a variable-length size, then UTF-8."""
        data = text.encode("utf-8", "surrogateescape")
        self.write_vlong(len(data))
        self.write(data)

    def write_utf(self, str text not None):
        """As Java's writeUTF: a 16-bit size, then each UTF-16 unit as UTF-8, and NUL as C0 80."""
        units = "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))
        data = units.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")
        if len(data) > 0xFFFF:
            raise OverflowError(f"{len(data):,} bytes are too many for write_utf")
        self.put_bits(len(data), 2)
        self.write(data)


@cython.final
cdef class DataInput:
    """Reads big-endian fields from bytes; reading past their end raises EOFError."""

    def __cinit__(self, bytes data not None=b""):
        self._owner = data
        self.reset(data, len(data))

    cdef int fall_short(self, int64_t size) except -1:
        raise EOFError(f"expected {size} more bytes, found {self.end - self.cursor}")

    @property
    def remaining(self):
        return self.end - self.cursor

    def read(self, int64_t size):
        return self.take(size)[:size]

    def read_boolean(self):
        return self.take_bits(1) != 0

    def read_byte(self):
        return <int8_t>self.take_bits(1)

    def read_short(self):
        return <int16_t>self.take_bits(2)

    def read_int(self):
        return <int32_t>self.take_bits(4)

    def read_long(self):
        return <int64_t>self.take_bits(8)

    def read_float(self):
        cdef uint32_t bits = self.take_bits(4)
        cdef float number
        memcpy(&number, &bits, 4)
        return number

    def read_double(self):
        cdef uint64_t bits = self.take_bits(8)
        return load_double(&bits)

    cpdef int64_t read_vlong(self) except? -1:
        cdef int first = <int8_t>self.take(1)[0]
        if first >= -112:
            return first
        return self.take_bits(-112 - first) if first >= -120 else ~self.take_bits(-120 - first)

    def read_text(self):
        return self.read(self.read_vlong()).decode("utf-8", "surrogateescape")

    def read_utf(self):
        data = self.read(self.take_bits(2)).replace(b"\xc0\x80", b"\0")
        units = data.decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass")
        return units.decode("utf-16", "surrogatepass")
