"""Hands records to a writer written in Python."""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.serial.keys cimport decode_key
from fastmr._ext.serial.values cimport decode_value
from fastmr._ext.shuffle.records cimport Record, Sink


@cython.final
cdef class ObjectWriter(Sink):
    """Adapts an object with `write(key, value)` and `close()`."""

    cdef object writer

    def __cinit__(self, writer):
        self.writer = writer

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef const uint8_t* value
        cdef size_t index
        for index in range(count):
            key, value = decode_key(&records[index]), records[index].value
            try:
                self.writer.write(key, decode_value(&value))
            except Exception as error:
                raise user_code_failed("output format", key, error) from None
        return 0

    cpdef close(self):
        self.writer.close()
