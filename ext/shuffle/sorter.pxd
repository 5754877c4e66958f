from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef struct Entry:
    uint64_t prefix  # key_prefix of the key; the sort overwrites it
    uint32_t offset  # of the key, from the base of its arena
    uint32_t key_size


# Stable. `scratch` has room for as many entries as `entries`.
cdef void sort_entries(Entry* entries, Entry* scratch, size_t count,
                       const uint8_t* base) noexcept nogil
