# Encoded values as text. Both functions move the cursor past the value.
from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer


# As a field of text output: str and bytes as they are, containers and bool as JSON.
cdef int render_field(Buffer out, const uint8_t** cursor) except -1
# As json.dumps(value, ensure_ascii=False) would, and also for sets, arrays and bytes.
cdef int render_json(Buffer out, const uint8_t** cursor) except -1
# Padded UTF-8 from a str, with the bytes that surrogateescape stood in for put back.
cdef int render_str(Buffer out, const uint8_t* text, size_t size) except -1
