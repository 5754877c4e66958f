from fastmr._ext.shuffle.records cimport Batch, Record


cdef class Codec:
    cdef object read, write  # a protocol's methods
    cdef readonly bint keyed  # whether a line's key is the text before its first tab

    cdef int put(self, Batch batch, object key, object value) except -1
    # Write what a job's method gave back.
    cpdef put_all(self, context, pairs)
    # The pair that a record stands for, from its key's text and its decoded value.
    cdef object pair(self, bytes key, object value)
    # (key, iterator of values) for a group, from its first record and its `Values`.
    cdef tuple group(self, const Record* first, object values)
