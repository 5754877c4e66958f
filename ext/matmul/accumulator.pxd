# Row i of a product is the sum over k of A[i, k] times row k of B. Every accumulator adds a
# cell's terms in the order in which they come, starting from zero, so all give the same floats.
from libc.stdint cimport int64_t

from fastmr._ext.base.bits cimport add_overflows, multiply_overflows
from fastmr._ext.matmul.cells cimport Cell, CellSink, Value


cdef struct Term:
    int64_t label  # of row i, from `admit`
    Value factor
    const Cell* cells
    size_t count  # at least one


cdef class Accumulator:
    cdef CellSink out
    cdef bint is_float
    cdef size_t room  # how many more rows it can admit before it is drained

    # Take on a row above those before, and return the label for its terms.
    cdef int64_t admit(self, int64_t row) noexcept nogil
    cdef int add(self, const Term* terms, size_t count) except -1 nogil
    # Write the admitted rows to `out`, and start afresh.
    cdef int drain(self) except -1 nogil


cdef inline bint add_product(Value* total, Value left, Value right, bint is_float) noexcept nogil:
    """True on overflow."""
    cdef int64_t product
    if is_float:
        total.real += left.real * right.real
        return False
    return (multiply_overflows(left.whole, right.whole, &product)
            or add_overflows(total.whole, product, &total.whole))
