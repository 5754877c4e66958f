# Parses many numbers at once, if they are short: a minus, a mark and about 18 digits that count.
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t


cdef enum:
    MAX_SHORT = 256


cdef struct ShortNumbers:
    double[MAX_SHORT] reals
    int64_t[MAX_SHORT] wholes  # of those without a mark
    uint64_t[MAX_SHORT] has_mark
    uint64_t[MAX_SHORT] sizes  # in bytes; 0 where no short number ends, or it is hard to round


# The kernels of one CPU level. Every `text` must be padded.
cdef struct ShortKernels:
    # Reads backwards from each `text + ends[i]`, as far as a number goes, but not below `lowest`.
    # What stands before it is for the caller to check. `ends` must ascend.
    void (*parse)(const uint8_t* text, const uint32_t* ends, size_t count, const uint8_t* lowest,
                  uint8_t mark, ShortNumbers* numbers) noexcept nogil
    # Sets `flags[i + 1]` to 0xFF if a number may end with `text[i]`, and otherwise to 0.
    void (*flag_ends)(const uint8_t* text, size_t size, uint8_t mark,
                      uint8_t* flags) noexcept nogil


cdef const ShortKernels* short_kernels() noexcept nogil
