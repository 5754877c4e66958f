from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer


# Appends exactly what json.dumps(value) gives.
cdef int append_json(Buffer out, object value, int depth) except -1
# Appends json.loads(json.dumps(value)) as an encoded value, mostly without making the text.
cdef int append_round_trip(Buffer out, object value, int depth) except -1
# Reads what append_json wrote.
cdef object read_json(const uint8_t* text, size_t size)
