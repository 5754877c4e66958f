"""Tables out."""

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport read_varint
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport key_to_value
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.text.render cimport render_field
from fastmr._ext.text.writer cimport BufferedWriter


@cython.final
cdef class FieldsWriter(BufferedWriter):
    """The key and each item of the value, which must be a tuple, with tabs between them."""

    cdef Buffer key

    def __cinit__(self):
        self.key = Buffer()

    cdef int render(self, const Record* record) except -1:
        self.key.size = 0
        key_to_value(self.key, record)
        cdef const uint8_t* cursor = self.key.data
        render_field(self.out, &cursor)
        cursor = record.value + 1
        for _ in range(read_varint(&cursor)):
            self.out.append_byte(c'\t')
            render_field(self.out, &cursor)
        return self.out.append_byte(c'\n')
