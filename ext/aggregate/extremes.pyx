"""The smallest and largest values. Of equals, the first wins."""

import operator

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.aggregate.aggregator cimport Aggregator
from fastmr._ext.aggregate.sums cimport Word, fits_double
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport (
    FLOAT, append_float, append_int, decode_value, encode_value, is_int, take_float, take_int
)

cdef tuple PLAIN = (int, str, float, bytes)
cdef tuple KEY_KINDS = (str, bytes, type(None), tuple)  # numbers follow
cdef tuple SEQUENCE_ORDERS = (getattr(tuple, "__lt__"), getattr(list, "__lt__"))


cdef enum Kind:
    EMPTY
    WHOLE
    REAL
    OBJECT


cdef struct Best:
    Word word  # the number, or the position of the object
    int64_t kind


cdef inline int compare_ints(int64_t left, int64_t right) noexcept nogil:
    return (left > right) - (left < right)


cdef inline int compare_floats(double left, double right) noexcept nogil:
    if isnan(left) or isnan(right):
        return <bint>isnan(left) - <bint>isnan(right)
    return (left > right) - (left < right)


cdef int compare(left, right) except -2:
    """Python's order, with NaN last. Where it has none, every way of grouping the values fails."""
    if type(left) is type(right) and (type(left) is int or type(left) is str):
        return -1 if left < right else <bint>(right < left)
    if are_sequences(left, right):
        return compare_sequences(left, right, True)
    if isinstance(left, (set, frozenset)):
        raise TypeError("sets have no order")
    return compare_scalars(left, right)


cdef int compare_scalars(left, right) except -2:
    if left != left or right != right:
        if rank(left) != rank(right):
            raise TypeError(f"{left!r} and {right!r} cannot be compared")
        return <bint>(left != left) - <bint>(right != right)
    return -1 if left < right else <bint>(right < left)


cdef bint are_sequences(left, right) except -1:
    """Whether both are tuples or both lists, and neither has an order of its own."""
    if not isinstance(left, (tuple, list)):
        return False
    if type(left) is type(right) and (type(left) is tuple or type(left) is list):
        return True
    return type(left).__lt__ is type(right).__lt__ and type(left).__lt__ in SEQUENCE_ORDERS


cdef int compare_sequences(left, right, bint leads) except -2:
    cdef int order
    for first, second in zip(left, right):
        if not leads:
            order = break_tie(first, second)
        elif are_sequences(first, second) or first != second:
            order = compare(first, second)
        else:
            order = 0
        if order:
            return order
        leads = False
    return compare_ints(len(left), len(right))


cdef int break_tie(left, right) except -2:
    """Which later items ever meet depends on the splits, so these need an order for all kinds."""
    if type(left) is type(right) and type(left) in PLAIN:
        return compare_scalars(left, right)
    if are_sequences(left, right):
        return compare_sequences(left, right, False)
    if not (has_order(left) and has_order(right)):
        return compare(kind_of(left), kind_of(right))
    try:
        return compare_scalars(left, right)
    except TypeError:
        if kind_of(left) == kind_of(right):  # a class whose own order fails
            raise
        return compare(kind_of(left), kind_of(right))


cdef bint has_order(item) except -1:
    if item is None or isinstance(item, (dict, set, frozenset)) or getattr(item, "ndim", 0):
        return False
    try:
        compare_scalars(item, item)
    except TypeError:
        return False
    return True


cdef int rank(item) except -1:
    """The order of keys' kinds, and then all others."""
    from numbers import Number  # which most jobs never need

    if isinstance(item, Number) and not isinstance(item, complex):
        return len(KEY_KINDS)
    for position, kind in enumerate(KEY_KINDS):
        if isinstance(item, kind):
            return position
    return len(KEY_KINDS) + 1


cdef tuple kind_of(item):
    cdef int position = rank(item)
    if position <= len(KEY_KINDS):
        return (position,)
    return position, type(item).__name__, getattr(item, "tzinfo", None) is None


cdef inline size_t object_size(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """A rough bound on the memory of a decoded value."""
    return 64 + 8 * (end - start)


cdef class Extreme(Aggregator):
    cdef int better  # the result of `compare` that replaces the best so far

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        cdef Best* best = <Best*>state
        cdef const uint8_t* end = value
        cdef int64_t whole
        cdef double real
        if is_int(value) and best.kind in (EMPTY, WHOLE):
            whole = take_int(&value)
            if not best.kind or compare_ints(whole, best.word.whole) == self.better:
                best.word.whole, best.kind = whole, WHOLE
        elif value[0] == FLOAT and best.kind in (EMPTY, REAL):
            real = take_float(&value)
            if not best.kind or compare_floats(real, best.word.real) == self.better:
                best.word.real, best.kind = real, REAL
        elif is_int(value) and best.kind == REAL and fits_double(whole := take_int(&end)):
            if compare_floats(whole, best.word.real) == self.better:
                best.word.whole, best.kind = whole, WHOLE
            return end
        elif value[0] == FLOAT and best.kind == WHOLE and fits_double(best.word.whole):
            real = take_float(&value)
            if compare_floats(real, best.word.whole) == self.better:
                best.word.real, best.kind = real, REAL
        else:
            return self.add_object(best, value)
        return value

    cdef const uint8_t* add_object(self, Best* best, const uint8_t* value) except NULL:
        cdef const uint8_t* end = value
        item = decode_value(&end)
        if best.kind and compare(item, self.result(best)) != self.better:
            return end
        if best.kind == OBJECT:
            self.objects[best.word.whole] = item
        else:
            best.word.whole, best.kind = self.keep(item, object_size(value, end)), OBJECT
        return end

    cdef object result(self, const Best* best):
        if best.kind == OBJECT:
            return self.objects[best.word.whole]
        if best.kind == WHOLE:
            return best.word.whole
        return best.word.real

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef const Best* best = <const Best*>state
        if best.kind == WHOLE:
            return append_int(out, best.word.whole)
        if best.kind == REAL:
            return append_float(out, best.word.real)
        return encode_value(out, self.result(best))


@cython.final
cdef class Min(Extreme):
    """The smallest value."""

    def __init__(self):
        self.state_size, self.better = sizeof(Best), -1


@cython.final
cdef class Max(Extreme):
    """The largest value."""

    def __init__(self):
        self.state_size, self.better = sizeof(Best), 1


@cython.final
cdef class TopK(Aggregator):
    """The `n` largest values, as a list with the largest first."""

    cdef readonly Py_ssize_t n

    def __init__(self, n):
        self.state_size, self.n = sizeof(int64_t), operator.index(n)
        if self.n < 1:
            raise ValueError(f"TopK needs n of at least 1, not {n}")

    def combine(self, key, values):
        """As an explicit combiner it passes the top values on one by one."""
        top = []
        for value in values:
            self.offer(top, value)
        return [(key, value) for value in top]

    cdef int offer(self, list top, object item) except -1:
        cdef Py_ssize_t middle, low = 0, high = len(top)
        if high == self.n:
            if compare(item, top[high - 1]) <= 0:
                return 0
            top.pop()
            high -= 1
        while low < high:
            middle = (low + high) // 2
            if compare(item, top[middle]) > 0:
                high = middle
            else:
                low = middle + 1
        top.insert(low, item)
        return 0

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        cdef int64_t* position = <int64_t*>state  # from 1
        cdef const uint8_t* end = value
        if not position[0]:
            position[0] = self.keep([], 120) + 1
        cdef list top = self.objects[position[0] - 1]
        item = decode_value(&end)
        if len(top) < self.n:
            self.object_bytes += object_size(value, end)
        self.offer(top, item)
        return end

    cdef int save(self, const uint8_t* state, Buffer out) except -1:
        for item in self.objects[(<const int64_t*>state)[0] - 1]:
            encode_value(out, item)
        return 0

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        return encode_value(out, self.objects[(<const int64_t*>state)[0] - 1])
