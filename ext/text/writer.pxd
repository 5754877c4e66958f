from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Record, Sink


# Buffers what `render` makes of each record, and writes it to a binary stream.
cdef class BufferedWriter(Sink):
    cdef object stream
    cdef Buffer out
    cdef int render(self, const Record* record) except -1
