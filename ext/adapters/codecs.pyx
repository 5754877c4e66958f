"""Turns an mrjob job's pairs into records and back, as its protocols say."""

from itertools import chain

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memchr

from fastmr._ext.adapters.json_text cimport append_json, append_round_trip, read_json
from fastmr._ext.adapters.text_records cimport Text, append_text, key_text
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport BYTES_KEY
from fastmr._ext.serial.values cimport BYTES, NONE, append_sized
from fastmr._ext.task.context cimport Context
from fastmr._ext.text.render cimport render_json
from fastmr._ext.text.writer cimport BufferedWriter


cdef class Codec:
    """For any protocol. A record is its line, cut at the first tab; without one, key and None."""

    def __init__(self, read, write, bint keyed):
        self.read, self.write, self.keyed = read, write, keyed

    cpdef put_all(self, context, pairs):
        cdef Batch batch = (<Context?>context).batch
        for key, value in pairs or ():
            batch.bytes.size = batch.finished  # drops what a write that failed left behind
            self.put(batch, key, value)

    cdef int put(self, Batch batch, object key, object value) except -1:
        written = self.write(key, value)
        if not isinstance(written, bytes):
            raise TypeError(f"a protocol must write bytes, not {type(written).__name__}")
        cdef const uint8_t* line = written
        cdef const uint8_t* end = line + len(written)
        cdef const uint8_t* stop
        while line <= end:  # a text protocol lets a value hold line ends
            stop = find_byte(line, end, c'\n')
            put_line(batch, line, stop)
            line = stop + 1
        return 0

    cdef object pair(self, bytes key, object value):
        return self.read((key if value is None else key + b"\t" + value).rstrip(b"\r"))

    cdef tuple group(self, const Record* first, object values):
        cdef Text text = key_text(first)
        cdef bytes name = text.data[:text.size]
        stored = iter(values)
        key, value = self.pair(name, next(stored))
        return key, chain((value,), (self.pair(name, each)[1] for each in stored))


cdef inline const uint8_t* find_byte(const uint8_t* start, const uint8_t* end,
                                     uint8_t byte) noexcept:
    start = <const uint8_t*>memchr(start, byte, end - start)
    return start if start else end


cdef int put_line(Batch batch, const uint8_t* line, const uint8_t* end) except -1:
    cdef const uint8_t* tab = find_byte(line, end, c'\t')
    batch.bytes.append_byte(BYTES_KEY)
    batch.bytes.append(line, tab - line)
    batch.end_key(0)
    if tab == end:
        batch.bytes.append_byte(NONE)
    else:
        append_sized(batch.bytes, BYTES, tab + 1, end - tab - 1)
    return batch.end_record()


cdef inline int put_json_key(Batch batch, object key) except -1:
    batch.bytes.append_byte(BYTES_KEY)
    append_json(batch.bytes, key, 0)
    batch.end_key(0)
    return 0


cdef inline object json_key(const Record* record):
    cdef Text text = key_text(record)
    return read_json(text.data, text.size)


cdef inline object from_json(bytes text):
    return read_json(text, len(text))


@cython.final
cdef class JsonCodec(Codec):
    """JSONProtocol's lines, without calling it. It reads only what it has written."""

    cdef Buffer text

    def __cinit__(self):
        self.text = Buffer()

    cdef int put(self, Batch batch, object key, object value) except -1:
        put_json_key(batch, key)
        self.text.size = 0
        append_json(self.text, value, 0)
        append_sized(batch.bytes, BYTES, self.text.data, self.text.size)
        return batch.end_record()

    cdef object pair(self, bytes key, object value):
        return from_json(key), from_json(value)

    cdef tuple group(self, const Record* first, object values):
        return json_key(first), (from_json(value) for value in values)


@cython.final
cdef class TypedJsonCodec(Codec):
    """JSONProtocol where no one sees a value's text, which is therefore never made."""

    cdef int put(self, Batch batch, object key, object value) except -1:
        put_json_key(batch, key)
        append_round_trip(batch.bytes, value, 0)
        return batch.end_record()

    cdef object pair(self, bytes key, object value):
        return from_json(key), value

    cdef tuple group(self, const Record* first, object values):
        return json_key(first), iter(values)


@cython.final
cdef class SumsWriter(BufferedWriter):
    """Writes TypedJsonCodec's records as JSONProtocol would, if their values are numbers."""

    cdef int render(self, const Record* record) except -1:
        cdef const uint8_t* number = record.value
        append_text(self.out, key_text(record))
        self.out.append_byte(c'\t')
        render_json(self.out, &number)
        return self.out.append_byte(c'\n')
