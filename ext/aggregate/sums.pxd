from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastmr._ext.aggregate.aggregator cimport Aggregator


cdef union Word:
    int64_t whole
    double real


# `rest` is WHOLE: `main` is an integer. It is WIDE: `main` is the position of a WideSum.
# Otherwise the total is exactly `main` plus the double whose bits are ~rest.
cdef struct Total:
    Word main
    uint64_t rest


cdef class Sum(Aggregator):
    cdef int add_wide(self, Total* total, object number) except -1
    cdef object result(self, const Total* total)


cdef class Mean(Sum):
    pass


cdef inline bint fits_double(int64_t number) noexcept nogil:
    return -(1LL << 53) <= number <= 1LL << 53
