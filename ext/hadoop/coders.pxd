# Turns a Writable's bytes into an encoded value (serial/values.pxd) and back, with no Python
# object in between.
cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.datastream cimport DataInput, DataOutput


cdef class Coder:
    cdef readonly object cls  # the Writable class that it stands for
    cdef bint gives_keys  # whether its values can be the engine's keys

    # Append the value that `source` holds next. Bad bytes raise EOFError or ValueError.
    cdef int read(self, DataInput source, Buffer out, int depth) except -1
    cdef object read_object(self, DataInput source, Buffer spare)
    # Write the value at the cursor, and move the cursor past it.
    cdef int write(self, const uint8_t** cursor, DataOutput out) except -1
    cdef int write_other(self, const uint8_t** cursor, DataOutput out) except -1


@cython.final
cdef class DefaultCoders:
    cdef object choose
    cdef list by_tag  # as they are first needed

    # The coder of the class that an encoded value is written as, unless one is named.
    cdef Coder of(self, const uint8_t* value)
