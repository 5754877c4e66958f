"""Splits text into words."""

from libc.stdint cimport int64_t

from fastmr._ext.serial.values cimport append_utf8, decode_utf8, put_int
from fastmr._ext.shuffle.records cimport BATCH_RECORDS
from fastmr._ext.text.scan cimport POSITIONS_SLACK, is_space, scanner


cdef enum:
    STRETCH_BYTES = 8 << 10  # its word positions fit the level 1 cache
    KEEP = 1
    DROP = 2


cdef class WordMapper(TextMapper):
    """Writes (word, 1) for each word between ASCII white space that passes the filters."""

    def __init__(self, bint lower=False, size_t min_length=0, pattern=None):
        self.lower, self.min_length, self.words_only = lower, min_length, True
        self.fullmatch = pattern and pattern.fullmatch
        self.lowered, self.positions = Buffer(), Buffer()
        self.value_size = put_int(self.value, 1) - &self.value[0]

    cdef int map_text(self, const uint8_t* text, size_t size, int64_t offset) except -1:
        cdef size_t stretch
        while size:
            stretch = min(size, <size_t>STRETCH_BYTES)
            while stretch < size and not is_space(text[stretch]):
                stretch += 1
            if self.lower:
                self._lower(text, stretch)
                self._split(self.lowered.data, self.lowered.size)
            else:
                self._split(text, stretch)
            text += stretch
            size -= stretch
        return 0

    cdef int _lower(self, const uint8_t* text, size_t size) except -1:
        self.lowered.size = 0
        if not scanner().is_ascii(text, size):
            return append_utf8(self.lowered, decode_utf8(text, size).lower())
        scanner().lower_ascii(text, size, self.lowered.reserve(size))
        self.lowered.size = size
        return 0

    cdef int _split(self, const uint8_t* text, size_t size) except -1:
        cdef Record[BATCH_RECORDS] words
        cdef const uint8_t* value = self.value
        cdef uint32_t value_size = self.value_size
        # Only the first STRETCH_BYTES hold spaces; lower-casing may widen them by half.
        cdef uint32_t* edges = <uint32_t*>self.positions.reserve(
            sizeof(uint32_t) * (min(size, <size_t>2 * STRETCH_BYTES) + 2 + POSITIONS_SLACK)
        )
        cdef size_t index, count, left = scanner().find_words(text, size, edges)
        while left:
            count = min(left, <size_t>BATCH_RECORDS)
            for index in range(count):
                words[index] = Record(text + edges[0], value, edges[1] - edges[0], 0, value_size)
                edges += 2
            left -= count
            if self.min_length > 1:
                count = keep_long(words, count, self.min_length)
            if self.fullmatch is not None:
                count = self._keep_matching(words, count)
            self.context.put(words, count)
        return 0

    cdef Py_ssize_t _keep_matching(self, Record* words, size_t count) except -1:
        cdef (uint8_t*)[BATCH_RECORDS] verdicts
        cdef size_t index, kept = 0
        if self.verdicts is None:
            self.verdicts = KeyTable(self.context.memory // 2, 1)
        while not self.verdicts.reserve(words, count, 0):
            self.verdicts.clear()
        self.verdicts.find(words, count, verdicts)
        for index in range(count):
            if not verdicts[index][0]:
                word = decode_utf8(words[index].key, words[index].key_size)
                verdicts[index][0] = KEEP if self.fullmatch(word) else DROP
            words[kept] = words[index]
            kept += verdicts[index][0] == KEEP
        return kept


cdef size_t keep_long(Record* words, size_t count, size_t min_length) noexcept nogil:
    cdef size_t index, at, characters, kept = 0
    for index in range(count):
        characters = 0
        for at in range(min(<size_t>words[index].key_size, 4 * min_length)):
            characters += words[index].key[at] & 0xC0 != 0x80
        words[kept] = words[index]
        kept += characters >= min_length
    return kept
