"""Sums, means and counts. Sums are exact and rounded once, so their order cannot matter."""

import sys

cimport cython
from libc.math cimport isfinite

from fastmr._ext.base.bits cimport add_overflows, likely, load64, load_double, read_varint
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport (
    FLOAT, append_float, append_int, decode_value, encode_value, is_int, take_float, take_int
)
from fastmr._ext.shuffle.records cimport Record


cdef enum:  # flipped, these are NaNs, which the low part of a float total never is
    WHOLE = 0
    WIDE = 1

cdef object unrounded = None
cdef object SCALE_BITS = 1074  # every double is a whole multiple of 2 ** -1074
cdef object SCALE = 1 << SCALE_BITS


cdef object add_exactly(object total, object number):
    decimal = sys.modules.get("decimal")
    if decimal is None or decimal.Decimal not in (type(number), type(total)):
        return total + number
    global unrounded
    if unrounded is None:  # the default context rounds to 28 digits
        unrounded = decimal.Context(decimal.MAX_PREC, None, decimal.MIN_EMIN, decimal.MAX_EMAX)
    return unrounded.add(total, number)


@cython.final
cdef class WideSum:
    """The long accumulator, for a total that one integer or two doubles cannot hold."""

    cdef object exact  # of all but floats: int, Decimal, Fraction
    cdef object scaled  # of finite floats, times SCALE; None until a float is seen
    cdef double special  # of infinities and NaNs

    def __cinit__(self):
        self.exact = 0

    cdef int add(self, object number) except -1:
        if not isinstance(number, float):
            self.exact = add_exactly(self.exact, number)
            return 0
        self.scaled = self.scaled or 0
        if isfinite(number):
            numerator, denominator = number.as_integer_ratio()
            self.scaled += numerator << (SCALE_BITS + 1 - denominator.bit_length())
        else:
            self.special += <double>number
        return 0

    cdef object result(self):
        if self.scaled is None:
            return self.exact
        if type(self.exact) is not int:
            raise TypeError(f"cannot add floats and {type(self.exact).__name__} exactly")
        return self.special or ((self.exact << SCALE_BITS) + self.scaled) / SCALE

    cdef object mean(self, int64_t count):
        try:
            return self.result() / count
        except OverflowError:  # floats have a mean, even if their sum is beyond any float
            return ((self.exact << SCALE_BITS) + (self.scaled or 0)) / (SCALE * count)

    cdef list terms(self):
        """Numbers that add up to exactly this total."""
        if self.scaled is None:
            return [self.exact]
        rest = self.scaled & (SCALE - 1)
        terms = [self.exact + (self.scaled >> SCALE_BITS), self.special]
        while rest:
            dropped = max(rest.bit_length() - 53, 0)
            top = rest >> dropped << dropped
            terms.append(top / SCALE)
            rest -= top
        return terms


cdef struct CountedTotal:
    Total total
    int64_t count


cdef inline double low_part(const Total* total) noexcept nogil:
    cdef uint64_t bits = ~total.rest
    return load_double(&bits)


cdef inline double two_sum(double a, double b, double* error) noexcept nogil:
    """a + b, and exactly what rounding it lost (Knuth)."""
    cdef double total = a + b, b_part = total - a
    error[0] = (a - (total - b_part)) + (b - b_part)
    return total


cdef inline bint add_float(Total* total, double number) noexcept nogil:
    """False, with the total unchanged, if two doubles cannot hold the result."""
    cdef double high, low, lost
    if likely(total.rest > WIDE):
        high, low = total.main.real, low_part(total)
    elif total.rest == WHOLE and fits_double(total.main.whole):
        high, low = total.main.whole, 0
    else:
        return False
    high = two_sum(high, number, &lost)
    low = two_sum(low, lost, &lost)
    if lost != 0:  # also NaN, after an infinity or an overflow
        return False
    total.main.real, total.rest = high, ~load64(&low)
    return True


cdef inline bint add_int(Total* total, int64_t number) noexcept nogil:
    cdef int64_t added
    if total.rest != WHOLE:
        return fits_double(number) and add_float(total, number)
    if add_overflows(total.main.whole, number, &added):
        return False
    total.main.whole = added
    return True


cdef inline bint add_narrow(Total* total, const uint8_t** cursor) noexcept nogil:
    """False, with the total unchanged, if the value is no number or needs the long accumulator."""
    if cursor[0][0] == FLOAT:
        return add_float(total, take_float(cursor))
    return is_int(cursor[0]) and add_int(total, take_int(cursor))


cdef inline const uint8_t* add_number(Sum owner, Total* total, const uint8_t* value) except NULL:
    cdef const uint8_t* cursor = value
    return cursor if likely(add_narrow(total, &cursor)) else add_object(owner, total, value)


cdef inline size_t add_narrow_records(uint8_t** states, const Record* records, size_t count,
                                      bint counted) noexcept nogil:
    cdef const uint8_t* cursor
    cdef size_t index
    for index in range(count):
        cursor = records[index].value
        if not likely(add_narrow(<Total*>states[index], &cursor)):
            return index
        if counted:
            (<CountedTotal*>states[index]).count += 1
    return count


cdef const uint8_t* add_object(Sum owner, Total* total, const uint8_t* value) except NULL:
    number = decode_value(&value)
    if type(number) is bool and add_int(total, number):
        return value
    if not isinstance(number, (int, float)):
        from numbers import Number, Rational, Real
        if not isinstance(number, Number) or isinstance(number, complex) or (
            isinstance(number, Real) and not isinstance(number, Rational)
        ):
            raise TypeError(f"expected a number, found {type(number).__name__} {number!r:.80}")
    owner.add_wide(total, number)
    return value


cdef inline int merge_total(Sum owner, Total* total, const uint8_t* saved,
                            const uint8_t* end) except -1:
    cdef double low
    if saved[0] == FLOAT and total.rest == WHOLE and not total.main.whole:  # as at a key's start
        total.main.real = take_float(&saved)
        low = take_float(&saved)
        total.rest = ~load64(&low)
    while saved < end:
        saved = add_number(owner, total, saved)
    return 0


cdef class Sum(Aggregator):
    """Adds numbers. Integers never wrap, and floats add up as math.fsum does."""

    def __init__(self):
        self.state_size = sizeof(Total)

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        return add_number(self, <Total*>state, value)

    cdef size_t add_easy(self, uint8_t** states, const Record* records, size_t count) noexcept:
        return add_narrow_records(states, records, count, False)

    cdef int add_wide(self, Total* total, object number) except -1:
        cdef WideSum wide
        if total.rest != WIDE:
            wide = WideSum()
            if total.rest == WHOLE:
                wide.add(total.main.whole)
            else:
                wide.add(total.main.real)
                wide.add(low_part(total))
            total.main.whole, total.rest = self.keep(wide, 300), WIDE
        return (<WideSum>self.objects[total.main.whole]).add(number)

    cdef int save(self, const uint8_t* state, Buffer out) except -1:
        """Terms that add up to the total. If the first is a float, they are its two parts."""
        cdef const Total* total = <const Total*>state
        if total.rest == WHOLE:
            return append_int(out, total.main.whole)
        if total.rest == WIDE:
            for term in (<WideSum>self.objects[total.main.whole]).terms():
                encode_value(out, term)
            return 0
        append_float(out, total.main.real)
        return append_float(out, low_part(total))

    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1:
        return merge_total(self, <Total*>state, saved, end)

    cdef object result(self, const Total* total):
        if total.rest == WIDE:
            return (<WideSum>self.objects[total.main.whole]).result()
        if total.rest == WHOLE:
            return total.main.whole
        return total.main.real + low_part(total)

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef const Total* total = <const Total*>state
        if total.rest == WHOLE:
            return append_int(out, total.main.whole)
        if total.rest > WIDE:
            return append_float(out, total.main.real + low_part(total))
        return encode_value(out, self.result(total))


cdef class Mean(Sum):
    """The exact sum divided by the count."""

    def __init__(self):
        self.state_size = sizeof(CountedTotal)

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        (<CountedTotal*>state).count += 1
        return add_number(self, <Total*>state, value)

    cdef size_t add_easy(self, uint8_t** states, const Record* records, size_t count) noexcept:
        return add_narrow_records(states, records, count, True)

    cdef int save(self, const uint8_t* state, Buffer out) except -1:
        out.append_varint((<const CountedTotal*>state).count)
        return Sum.save(self, state, out)

    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1:
        (<CountedTotal*>state).count += read_varint(&saved)
        return merge_total(self, <Total*>state, saved, end)

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef const Total* total = <const Total*>state
        cdef int64_t count = (<const CountedTotal*>state).count
        if total.rest > WIDE:
            return append_float(out, (total.main.real + low_part(total)) / count)
        if total.rest == WHOLE and fits_double(total.main.whole):
            return append_float(out, <double>total.main.whole / count)
        if total.rest == WHOLE:
            return encode_value(out, self.result(total) / count)
        return encode_value(out, (<WideSum>self.objects[total.main.whole]).mean(count))


@cython.final
cdef class TruncatedMean(Mean):
    """The mean, truncated toward zero as Java's integer division does."""

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef const Total* total = <const Total*>state
        cdef int64_t count = (<const CountedTotal*>state).count
        if total.rest == WHOLE:
            return append_int(out, total.main.whole // count)  # C's division
        whole = int(self.result(total))
        return encode_value(out, whole // count if whole >= 0 else -(-whole // count))


@cython.final
cdef class Count(Aggregator):
    """Counts values, whatever they are."""

    def __init__(self):
        self.state_size = sizeof(int64_t)

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        (<int64_t*>state)[0] += 1
        return value  # only the default `merge` needs the value's end

    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1:
        (<int64_t*>state)[0] += take_int(&saved)
        return 0

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        return append_int(out, (<const int64_t*>state)[0])
