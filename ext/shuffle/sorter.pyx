"""A stable radix sort, most significant digit first, of small entries that point at keys."""

from libc.string cimport memcpy, memset

from fastmr._ext.base.bits cimport leading_zeros, prefetch
from fastmr._ext.shuffle.records cimport (
    PREFIX_BYTES, compare_keys, is_whole_key, key_prefix, shared_size
)


cdef enum:
    INSERTION_LIMIT = 24
    MAX_DIGIT_BITS = 11
    MAX_BUCKETS = 2048


# Entries whose keys agree in their first `depth` bytes; their prefixes start there.
cdef struct Span:
    Entry* entries
    size_t count
    size_t depth


cdef void sort_entries(Entry* entries, Entry* scratch, size_t count,
                       const uint8_t* base) noexcept nogil:
    cdef size_t index
    for index in range(1, count):  # input that is in order already is common
        if precedes(&entries[index], &entries[index - 1], 0, base):
            sort_span(Span(entries, count, 0), scratch, base)
            return


cdef void sort_span(Span span, Entry* scratch, const uint8_t* base) noexcept nogil:
    cdef uint64_t varying
    while span.count > INSERTION_LIMIT:
        varying = varying_bits(span)
        if varying:
            span = sort_small_buckets(span, varying, scratch, base)
        elif is_whole_key(span.entries[0].prefix):
            return
        else:
            span.depth = load_deeper_prefixes(span, base)
    if span.count > 2:
        sort_by_rank(span, scratch)
    insertion_sort(span, base)


cdef inline uint64_t varying_bits(Span span) noexcept nogil:
    cdef uint64_t varying = 0, first = span.entries[0].prefix
    cdef size_t index
    for index in range(span.count):
        varying |= span.entries[index].prefix ^ first
    return varying


cdef Span sort_small_buckets(Span span, uint64_t varying, Entry* scratch,
                             const uint8_t* base) noexcept nogil:
    """Distribute by the top varying bits, and sort each bucket but the largest.

    That one is returned for the caller's loop, which keeps the recursion logarithmic.
    """
    cdef uint32_t[MAX_BUCKETS] ends
    cdef int top = 64 - leading_zeros(varying)
    cdef int bits = min(64 - leading_zeros(span.count), top, <int>MAX_DIGIT_BITS)
    distribute(span, top - bits, 1 << bits, ends, scratch)

    cdef Span bucket, largest = Span(span.entries, 0, span.depth)
    cdef uint32_t start = 0
    cdef int digit
    for digit in range(1 << bits):
        if ends[digit] - start > 1:
            bucket = Span(span.entries + start, ends[digit] - start, span.depth)
            if bucket.count > largest.count:
                bucket, largest = largest, bucket
            sort_span(bucket, scratch, base)
        start = ends[digit]
    return largest


cdef inline void distribute(Span span, int shift, uint32_t buckets, uint32_t* ends,
                            Entry* scratch) noexcept nogil:
    cdef uint32_t digit, total = 0
    cdef size_t index
    memset(ends, 0, buckets * sizeof(uint32_t))
    for index in range(span.count):
        ends[span.entries[index].prefix >> shift & (buckets - 1)] += 1
    for digit in range(buckets):
        ends[digit], total = total, total + ends[digit]
    for index in range(span.count):
        digit = span.entries[index].prefix >> shift & (buckets - 1)
        scratch[ends[digit]] = span.entries[index]
        ends[digit] += 1
    memcpy(span.entries, scratch, span.count * sizeof(Entry))


cdef size_t load_deeper_prefixes(Span span, const uint8_t* base) noexcept nogil:
    """Skip all the bytes that the keys share, however many. Returns the new depth."""
    cdef size_t index, depth = span.depth + PREFIX_BYTES
    cdef const uint8_t* first = base + span.entries[0].offset + depth
    cdef size_t shared = span.entries[0].key_size - depth
    cdef Entry* entry
    for index in range(1, span.count):
        entry = &span.entries[index]
        prefetch(base + span.entries[min(index + 16, span.count - 1)].offset + depth)
        shared = shared_size(first, base + entry.offset + depth,
                             min(shared, entry.key_size - depth))
        if not shared:
            break
    depth += shared
    for index in range(span.count):
        entry = &span.entries[index]
        prefetch(base + span.entries[min(index + 16, span.count - 1)].offset + depth)
        entry.prefix = key_prefix(base + entry.offset + depth, entry.key_size - depth)
    return depth


cdef inline void sort_by_rank(Span span, Entry* scratch) noexcept nogil:
    """Order a few entries by prefix, with no branch to mispredict. Ties are left as they are."""
    cdef size_t index, other, rank
    cdef uint64_t prefix
    cdef uint64_t[INSERTION_LIMIT + 3] prefixes
    cdef uint8_t[INSERTION_LIMIT] ties
    memset(ties, 0, sizeof(ties))
    memset(&prefixes[span.count], 0xFF, 3 * sizeof(uint64_t))
    for index in range(span.count):
        scratch[index], prefixes[index] = span.entries[index], span.entries[index].prefix
    for index in range(span.count):
        prefix, rank = scratch[index].prefix, 0
        for other in range(0, span.count, 4):
            rank += ((prefixes[other] < prefix) + (prefixes[other + 1] < prefix)
                     + (prefixes[other + 2] < prefix) + (prefixes[other + 3] < prefix))
        span.entries[rank + ties[rank]] = scratch[index]
        ties[rank] += 1


cdef inline bint precedes(const Entry* left, const Entry* right, size_t depth,
                          const uint8_t* base) noexcept nogil:
    if left.prefix != right.prefix or is_whole_key(left.prefix):
        return left.prefix < right.prefix
    depth += PREFIX_BYTES
    return compare_keys(base + left.offset + depth, left.key_size - depth,
                        base + right.offset + depth, right.key_size - depth) < 0


cdef inline void insertion_sort(Span span, const uint8_t* base) noexcept nogil:
    cdef size_t index, place
    cdef Entry moving
    for index in range(1, span.count):
        moving = span.entries[index]
        place = index
        while place and precedes(&moving, &span.entries[place - 1], span.depth, base):
            span.entries[place] = span.entries[place - 1]
            place -= 1
        span.entries[place] = moving
