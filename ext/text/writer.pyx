"""Text output."""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.serial.keys cimport BYTES_KEY, NONE_KEY, decode_key, is_str_key, key_to_value
from fastmr._ext.serial.values cimport NONE
from fastmr._ext.text.render cimport render_field, render_str

cdef size_t WRITE_BYTES = 256 << 10


cdef class BufferedWriter(Sink):
    """The base of compiled record writers."""

    def __init__(self, stream):
        self.stream, self.out = stream, Buffer()

    cdef int render(self, const Record* record) except -1:
        raise NotImplementedError

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index = 0
        try:
            for index in range(count):
                self.render(&records[index])
        except Exception as error:
            raise user_code_failed("output format", decode_key(&records[index]), error) from None
        if self.out.size >= WRITE_BYTES:
            BufferedWriter.close(self)
        return 0

    cpdef close(self):
        if self.out.size:
            self.stream.write(self.out)
            self.out.size = 0


@cython.final
cdef class TextWriter(BufferedWriter):
    """Key, separator, value and LF. None is left out with the separator."""

    cdef bytes separator
    cdef Buffer key

    def __init__(self, stream, bytes separator not None):
        super().__init__(stream)
        self.separator, self.key = separator, Buffer()

    cdef int render(self, const Record* record) except -1:
        cdef const uint8_t* value = record.value
        cdef bint has_key = self.render_key(record)
        if value[0] != NONE:
            if has_key:
                self.append_separator()
            render_field(self.out, &value)
        elif not has_key:
            return 0
        return self.out.append_byte(c'\n')

    cdef inline int append_separator(self) except -1:
        if len(self.separator) == 1:
            return self.out.append_byte(self.separator[0])
        return self.out.append(<const char*>self.separator, len(self.separator))

    cdef inline bint render_key(self, const Record* record) except -1:
        cdef const uint8_t* cursor
        if is_str_key(record):
            render_str(self.out, record.key, record.key_size)
        elif record.key[0] == BYTES_KEY:
            self.out.append(record.key + 1, record.key_size - 1)
        elif record.key[0] == NONE_KEY:
            return False
        else:
            self.key.size = 0
            key_to_value(self.key, record)
            cursor = self.key.data
            render_field(self.out, &cursor)
        return True
