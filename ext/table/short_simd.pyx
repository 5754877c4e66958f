"""Parses a number in each lane of a vector. short.pxd has the contract.

A lane holds a number's last 16 bytes in two words, reversed: byte 0 of `low` is its last digit.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fastmr._ext.base.bits cimport load64, swap_bytes
from fastmr._ext.table.short cimport MAX_SHORT, ShortKernels, ShortNumbers
from fastmr._ext.text.bytevec cimport LANES, between, bytevec, equal, lane_bits, load, store


cdef extern from "table/wordvec.h" nogil:
    ctypedef uint64_t wordvec "fm_wordvec"
    ctypedef double realvec "fm_realvec"
    enum:
        WORDS "(FM_LANES / 8)"
    wordvec words "fm_as_words"(bytevec lanes)
    wordvec bits_of "fm_as_words"(realvec lanes)
    bytevec as_bytes "fm_as_bytes"(wordvec lanes)
    realvec as_reals "fm_as_reals"(wordvec lanes)
    wordvec is_zero "fm_is_zero"(wordvec lanes)


cdef struct Pair:
    wordvec low, high


cdef struct Work:
    uint64_t[MAX_SHORT] lows, highs, decimals, minuses


cdef inline wordvec choose(wordvec mask, wordvec chosen, wordvec otherwise) noexcept nogil:
    return chosen & mask | otherwise & ~mask


cdef inline wordvec trailing_ones(wordvec mask) noexcept nogil:
    return mask & ~(mask + 1)


cdef inline Pair last_digits(Pair text) noexcept nogil:
    """A mask of the digits that the text ends in."""
    cdef Pair run
    run.low = trailing_ones(words(between(as_bytes(text.low), c'0', c'9')))
    run.high = trailing_ones(words(between(as_bytes(text.high), c'0', c'9'))) & is_zero(~run.low)
    return run


cdef inline wordvec is_before(Pair text, Pair run, uint8_t byte) noexcept nogil:
    """Whether this byte stands before the run."""
    return ~is_zero(words(equal(as_bytes(text.low), byte)) & run.low + 1
                    | words(equal(as_bytes(text.high), byte)) & run.high - is_zero(~run.low))


cdef inline wordvec count_bytes(Pair run) noexcept nogil:
    return ((run.low & 0x0101010101010101ULL) + (run.high & 0x0101010101010101ULL)
            ) * 0x0101010101010101ULL >> 56


cdef inline wordvec join_digits(wordvec text) noexcept nogil:
    text = (text & 0x000F000F000F000FULL) + (text >> 8 & 0x000F000F000F000FULL) * 10
    text = (text & 0x0000FFFF0000FFFFULL) + (text >> 16 & 0x0000FFFF0000FFFFULL) * 100
    return (text & 0xFFFFFFFFULL) + (text >> 32) * 10000


cdef inline realvec factor(wordvec bit, double power) noexcept nogil:
    """The power where the bit is set, and otherwise 1."""
    cdef double one = 1
    return as_reals(is_zero(bit) & (load64(&one) ^ load64(&power)) ^ load64(&power))


cdef inline realvec power_of_ten(wordvec exponent) noexcept nogil:
    return (factor(exponent & 1, 1e1) * factor(exponent & 2, 1e2)
            * (factor(exponent & 4, 1e4) * factor(exponent & 8, 1e8)))


cdef inline realvec exact_real(wordvec whole) noexcept nogil:
    """Below 2 ** 52, an integer can be put straight into the significand of that power."""
    return as_reals(whole | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline wordvec get(const void* source) noexcept nogil:
    return words(load(<const uint8_t*>source))


cdef inline void put(void* target, wordvec lanes) noexcept nogil:
    store(<uint8_t*>target, as_bytes(lanes))


cdef inline void drop_marks(Work* work, ShortNumbers* numbers, size_t at,
                            uint8_t mark) noexcept nogil:
    cdef Pair text = Pair(get(&work.lows[at]), get(&work.highs[at])), run = last_digits(text)
    cdef wordvec has_mark = is_before(text, run, mark)
    put(&numbers.has_mark[at], has_mark)
    put(&work.decimals[at], count_bytes(run) & has_mark)
    put(&work.lows[at], choose(run.low | ~has_mark, text.low, text.low >> 8 | text.high << 56))
    # A digit moves in at the top, as the number may go on out of sight.
    put(&work.highs[at],
        choose(run.high | ~has_mark, text.high, text.high >> 8 | 0x3000000000000000ULL))


cdef inline void keep_digits(Work* work, ShortNumbers* numbers, size_t at) noexcept nogil:
    cdef Pair text = Pair(get(&work.lows[at]), get(&work.highs[at])), run = last_digits(text)
    cdef wordvec minus = is_before(text, run, c'-')
    cdef wordvec is_short = ~(is_zero(run.low) | is_zero(~run.high))
    put(&work.minuses[at], minus)
    put(&work.lows[at], text.low & run.low)
    put(&work.highs[at], text.high & run.high)
    put(&numbers.sizes[at], count_bytes(run) - get(&numbers.has_mark[at]) - minus & is_short)


cdef inline void scale(Work* work, ShortNumbers* numbers, size_t at) noexcept nogil:
    cdef wordvec digits = get(&work.lows[at]), minus = get(&work.minuses[at])
    # Both are exact, so the quotient is rounded once.
    cdef wordvec real = bits_of(exact_real(digits) / power_of_ten(get(&work.decimals[at])))
    put(&numbers.reals[at], real | minus << 63)
    put(&numbers.wholes[at], (digits ^ minus) - minus)


cdef void parse_short(const uint8_t* text, const uint32_t* ends, size_t count,
                      const uint8_t* lowest, uint8_t mark, ShortNumbers* numbers) noexcept nogil:
    cdef Work work
    cdef wordvec high
    cdef size_t at, first = 0, vectors = (count + WORDS - 1) // WORDS
    while first < count and text + ends[first] - lowest < 16:
        work.lows[first] = work.highs[first] = 0
        first += 1
    for at in range(first, count):
        work.lows[at] = swap_bytes(load64(text + ends[at] - 8))
        work.highs[at] = swap_bytes(load64(text + ends[at] - 16))
    for at in range(count, vectors * WORDS):
        work.lows[at] = work.highs[at] = 0
    # Each step waits for the last. In short loops, the CPU works on several vectors meanwhile.
    for at in range(vectors):
        drop_marks(&work, numbers, at * WORDS, mark)
    for at in range(vectors):
        keep_digits(&work, numbers, at * WORDS)
    for at in range(vectors):
        put(&work.lows[at * WORDS], join_digits(get(&work.lows[at * WORDS])))
    for at in range(vectors):
        high = get(&work.highs[at * WORDS])
        if lane_bits(as_bytes(~is_zero(high))):
            put(&work.lows[at * WORDS], get(&work.lows[at * WORDS]) + join_digits(high) * 100000000)
    for at in range(vectors):
        scale(&work, numbers, at * WORDS)


cdef void flag_ends(const uint8_t* text, size_t size, uint8_t mark, uint8_t* flags) noexcept nogil:
    cdef bytevec following
    cdef size_t at = 0
    flags[0] = 0
    while at < size:
        following = load(text + at + 1)
        store(flags + at + 1, between(load(text + at), c'0', c'9')
              & ~(between(following, c'0', c'9') | equal(following, mark)))
        at += LANES


cdef ShortKernels kernels
kernels.parse = parse_short
kernels.flag_ends = flag_ends
KERNELS = PyCapsule_New(&kernels, "ShortKernels", NULL)
