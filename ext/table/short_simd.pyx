"""Parses a number in each lane of a vector. short.pxd has the contract.

Numbers are read backwards a word of eight bytes at a time, for as long as any goes on. A word is
reversed, so that its byte 0 is its last digit.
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


cdef enum:
    MAX_WORDS = 3  # a number that ends within two has at most 15 digits
    MAX_EXACT_POWER = 22  # of ten, as a double
    EXPONENT_OF_UNITS = 1075  # the exponent field of a double whose last bit counts 1


# For each number. A flag is all ones or 0.
cdef struct Work:
    uint64_t[MAX_SHORT] word
    uint64_t[MAX_SHORT] goes_on, is_negative  # flags
    uint64_t[MAX_SHORT] digits  # their value so far
    uint64_t[MAX_SHORT] count, decimals  # of digits
    uint64_t[MAX_SHORT] weight  # of this word's last digit
    uint64_t[MAX_SHORT] span  # how much more the next word weighs


cdef inline wordvec get(const void* source) noexcept nogil:
    return words(load(<const uint8_t*>source))


cdef inline void put(void* target, wordvec lanes) noexcept nogil:
    store(<uint8_t*>target, as_bytes(lanes))


cdef inline bint any_set(wordvec flags) noexcept nogil:
    return lane_bits(as_bytes(flags)) != 0


cdef inline wordvec last_digits(wordvec word) noexcept nogil:
    """A mask of the digits that the word ends in."""
    cdef wordvec digits = words(between(as_bytes(word), c'0', c'9'))
    return digits & ~(digits + 1)


cdef inline wordvec is_before(wordvec word, wordvec run, uint8_t byte) noexcept nogil:
    return ~is_zero(words(equal(as_bytes(word), byte)) & run + 1)


cdef inline wordvec count_bytes(wordvec run) noexcept nogil:
    return (run & 0x0101010101010101ULL) * 0x0101010101010101ULL >> 56


cdef inline wordvec join_digits(wordvec word) noexcept nogil:
    word = (word & 0x000F000F000F000FULL) + (word >> 8 & 0x000F000F000F000FULL) * 10
    word = (word & 0x0000FFFF0000FFFFULL) + (word >> 16 & 0x0000FFFF0000FFFFULL) * 100
    return (word & 0xFFFFFFFFULL) + (word >> 32) * 10000


cdef inline realvec factor(wordvec bit, double power) noexcept nogil:
    """The power where the bit is set, and otherwise 1."""
    cdef double one = 1
    return as_reals(is_zero(bit) & (load64(&one) ^ load64(&power)) ^ load64(&power))


cdef inline realvec power_of_ten(wordvec exponent) noexcept nogil:
    """Of the exponent's low four bits."""
    return (factor(exponent & 1, 1e1) * factor(exponent & 2, 1e2)
            * (factor(exponent & 4, 1e4) * factor(exponent & 8, 1e8)))


cdef inline realvec exact_real(wordvec whole) noexcept nogil:
    """Below 2 ** 52, an integer can be put straight into the significand of that power."""
    return as_reals(whole | 0x4330000000000000ULL) - 4503599627370496.0


cdef inline wordvec so_far(const uint64_t* state, bint is_first, wordvec start) noexcept nogil:
    return start if is_first else get(state)


cdef inline bint keep_digits(Work* work, ShortNumbers* numbers, size_t at, uint8_t mark,
                             bint is_first) noexcept nogil:
    """Leaves only the numbers' digits in the words. Returns whether any number goes on."""
    cdef wordvec word = get(&work.word[at]), none = word ^ word
    word &= so_far(&work.goes_on[at], is_first, ~none)
    cdef wordvec had_mark = so_far(&numbers.has_mark[at], is_first, none)
    cdef wordvec count = so_far(&work.count[at], is_first, none), run = last_digits(word)
    cdef wordvec has_mark = is_before(word, run, mark) & ~had_mark
    put(&numbers.has_mark[at], had_mark | has_mark)
    put(&work.decimals[at],
        so_far(&work.decimals[at], is_first, none) | count + count_bytes(run) & has_mark)
    put(&work.span[at], 100000000 - (has_mark & 90000000))
    word ^= (word ^ word >> 8) & ~run & has_mark  # closes the mark's gap
    run = last_digits(word)
    put(&work.word[at], word & run)
    put(&work.count[at], count + count_bytes(run))
    put(&work.is_negative[at],
        so_far(&work.is_negative[at], is_first, none) | is_before(word, run, c'-'))
    cdef wordvec goes_on = is_zero(~(run | has_mark << 56))
    put(&work.goes_on[at], goes_on)
    return any_set(goes_on)


cdef inline void add_digits(Work* work, size_t at, size_t step) noexcept nogil:
    cdef wordvec part = join_digits(get(&work.word[at]))
    if step == 0:
        put(&work.digits[at], part)
        put(&work.weight[at], get(&work.span[at]))
        return
    put(&work.digits[at], get(&work.digits[at]) + part * get(&work.weight[at]))
    if step < MAX_WORDS - 1:
        put(&work.weight[at], get(&work.weight[at]) * get(&work.span[at]))
    else:  # a larger part may not fit 64 bits
        put(&work.goes_on[at], get(&work.goes_on[at]) | ~is_zero(part >> 10))


cdef inline wordvec significand(wordvec real) noexcept nogil:
    return real & 0x000FFFFFFFFFFFFFULL | 0x0010000000000000ULL


cdef inline wordvec is_negative(wordvec number) noexcept nogil:
    return -(number >> 63)


cdef inline wordvec long_real(wordvec digits, wordvec decimals, wordvec* fails) noexcept nogil:
    """The bits of the nearest double. Flags the few numbers for which that is in doubt.

    Digits beyond 53 bits are rounded before the division, which may then be off by one step. Its
    remainder says which way, and is so small that the low 64 bits of each product give it.
    """
    cdef realvec power = power_of_ten(decimals) * factor(decimals & 16, 1e16)
    cdef wordvec real = bits_of(
        (exact_real(digits >> 32) * 4294967296.0 + exact_real(digits & 0xFFFFFFFFULL)) / power
    )
    cdef wordvec may_be_off = ~(is_zero(digits >> 53) | is_zero(decimals))
    cdef wordvec divisor = significand(bits_of(power))
    cdef wordvec shift = 2 * EXPONENT_OF_UNITS - (real >> 52) - (bits_of(power) >> 52) & 63
    cdef wordvec twice = ((digits << shift) - significand(real) * divisor << 1) & may_be_off
    fails[0] = (is_zero(divisor - twice) | is_zero(divisor + twice)  # a tie
                | is_zero(real << 12) & is_negative(twice)  # steps halve below a power of two
                | is_negative(MAX_EXACT_POWER - decimals)
                | is_negative(digits) & is_zero(decimals))  # beyond int64
    return real - is_negative(divisor - twice) + is_negative(divisor + twice)


cdef inline void finish(Work* work, ShortNumbers* numbers, size_t at, bint is_long) noexcept nogil:
    cdef wordvec digits = get(&work.digits[at]), minus = get(&work.is_negative[at])
    cdef wordvec count = get(&work.count[at]), decimals = get(&work.decimals[at])
    cdef wordvec real, fails = count ^ count
    if is_long:
        real = long_real(digits, decimals, &fails)
    else:  # both are exact, so the quotient is rounded once
        real = bits_of(exact_real(digits) / power_of_ten(decimals))
    fails |= is_zero(count) | get(&work.goes_on[at])
    put(&numbers.reals[at], real | minus << 63)
    put(&numbers.wholes[at], (digits ^ minus) - minus)
    put(&numbers.sizes[at], count - get(&numbers.has_mark[at]) - minus & ~fails)


cdef void parse_short(const uint8_t* text, const uint32_t* ends, size_t count,
                      const uint8_t* lowest, uint8_t mark, ShortNumbers* numbers) noexcept nogil:
    cdef Work work
    cdef size_t at, step, first = 0, vectors = (count + WORDS - 1) // WORDS
    cdef bint goes_on
    while first < count and text + ends[first] - lowest < 8 * MAX_WORDS:
        work.word[first] = 0
        first += 1
    for at in range(count, vectors * WORDS):
        work.word[at] = 0
    # Each operation waits for the last. In short loops, the CPU works on several vectors meanwhile.
    for step in range(<size_t>MAX_WORDS):
        for at in range(first, count):
            work.word[at] = swap_bytes(load64(text + ends[at] - 8 * (step + 1)))
        goes_on = False
        if step == 0:
            for at in range(vectors):
                goes_on |= keep_digits(&work, numbers, at * WORDS, mark, True)
        else:
            for at in range(vectors):
                goes_on |= keep_digits(&work, numbers, at * WORDS, mark, False)
        for at in range(vectors):
            add_digits(&work, at * WORDS, step)
        if not goes_on:
            break
    for at in range(vectors):
        finish(&work, numbers, at * WORDS, step == MAX_WORDS - 1)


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
