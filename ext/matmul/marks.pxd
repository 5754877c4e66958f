# A set of places in a row, as a bit for each. The summary has a bit for each word of those that
# is in use, so the few cells of a wide row are found in order with no sort and no long scan.
from libc.stdint cimport uint64_t


cdef struct Marks:
    uint64_t* words
    uint64_t* summary


cdef inline size_t words_for(size_t width) noexcept nogil:
    return (width + 63) >> 6


cdef inline void mark(Marks marks, uint64_t place) noexcept nogil:
    marks.words[place >> 6] |= 1ULL << (place & 63)
    marks.summary[place >> 12] |= 1ULL << (place >> 6 & 63)


cdef inline void mark_range(Marks marks, uint64_t first, uint64_t last) noexcept nogil:
    cdef uint64_t word, bits = ~0ULL << (first & 63)
    for word in range(first >> 6, (last >> 6) + 1):
        marks.words[word] |= bits & ~0ULL >> 63 - min(last - 64 * word, <uint64_t>63)
        marks.summary[word >> 6] |= 1ULL << (word & 63)
        bits = ~0ULL
