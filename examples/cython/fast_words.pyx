"""A compiled word-count mapper, on the interface that the built-in jobs use."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport append_int
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record
from fastmr._ext.task.mappers cimport TextMapper
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef class Words(TextMapper):
    """Writes (word, 1) for each word between ASCII white space."""

    cdef Buffer one, edges

    def __init__(self):
        self.words_only = True  # a very long line may come in pieces
        self.one, self.edges = Buffer(), Buffer()
        append_int(self.one, 1)

    cdef int map_text(self, const uint8_t* text, size_t size, int64_t offset) except -1:
        cdef Record[BATCH_RECORDS] words
        cdef uint32_t* edges = <uint32_t*>self.edges.reserve(
            sizeof(uint32_t) * (size + POSITIONS_SLACK)
        )
        cdef size_t index, count, left = scanner().find_words(text, size, edges)
        while left:
            count = min(left, <size_t>BATCH_RECORDS)
            for index in range(count):
                # A str key is just its UTF-8, so the record can point into the input.
                words[index] = Record(key=text + edges[0], key_size=edges[1] - edges[0],
                                      hint_size=0, value=self.one.data, value_size=self.one.size)
                edges += 2
            self.context.put(words, count)
            left -= count
        return 0
