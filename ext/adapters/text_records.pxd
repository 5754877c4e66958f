# Streaming and mrjob cut a line into a key and a value, and both travel as `bytes`. So keys
# sort and hash as Hadoop's Text does. A key that sorts by its fields has its text as its hint.
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport copy_padded
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport BYTES_KEY
from fastmr._ext.serial.values cimport take_sized
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.text.scan cimport memmem


# Borrowed bytes in padded memory.
cdef struct Text:
    const uint8_t* data
    size_t size


cdef inline int append_text(Buffer out, Text text) except -1:
    out.advance_to(copy_padded(out.reserve(text.size), text.data, text.size))
    return 0


cdef inline int append_text_key(Buffer out, Text key) except -1:
    out.append_byte(BYTES_KEY)
    return append_text(out, key)


cdef inline Text sized_text(const uint8_t* encoded) noexcept nogil:
    """The bytes of an encoded `bytes` value."""
    cdef Text text
    text.data = take_sized(&encoded, &text.size)
    return text


cdef inline Text key_text(const Record* record) noexcept nogil:
    if record.hint_size:
        return sized_text(record.key + record.key_size)
    return Text(record.key + 1, record.key_size - 1)


cdef inline const uint8_t* find_separator(const uint8_t* start, const uint8_t* end,
                                          bytes separator) noexcept:
    """Where the next separator starts, or `end`."""
    cdef const uint8_t* mark = <const uint8_t*><const char*>separator
    if len(separator) > 1:
        start = memmem(start, end - start, mark, len(separator))
        return start if start else end
    while start < end and start[0] != mark[0]:  # keys are short: a call would cost more
        start += 1
    return start
