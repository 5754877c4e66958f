from libc.stdint cimport uint8_t, uint32_t


cdef extern from "<string.h>" nogil:
    const uint8_t* memmem "(const uint8_t*)memmem"(
        const void* text, size_t size, const void* needle, size_t needle_size
    )


cdef enum:
    # A `positions` array needs this many entries more than the text has bytes.
    POSITIONS_SLACK = 64


# The vector kernels of one CPU level. Every `text` must be padded (see memory.PADDING).
cdef struct Scanner:
    # Writes the position of each byte that is `first` or `second`; returns how many.
    size_t (*find)(const uint8_t* text, size_t size, uint8_t first, uint8_t second,
                   uint32_t* positions) noexcept nogil
    # Writes the start and the end of each word between ASCII white space; returns the words.
    size_t (*find_words)(const uint8_t* text, size_t size, uint32_t* positions) noexcept nogil
    # How many LF, CRLF and lone CR there are.
    size_t (*count_line_ends)(const uint8_t* text, size_t size) noexcept nogil
    # Whether any line has `byte` more than once.
    bint (*repeats_in_line)(const uint8_t* text, size_t size, uint8_t byte) noexcept nogil
    bint (*is_ascii)(const uint8_t* text, size_t size) noexcept nogil
    bint (*is_utf8)(const uint8_t* text, size_t size) noexcept nogil
    # Copies text to the padded `target`, with A-Z in lower case.
    void (*lower_ascii)(const uint8_t* text, size_t size, uint8_t* target) noexcept nogil


cdef const Scanner* scanner() noexcept nogil


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == c' ' or c'\t' <= byte <= c'\r'
