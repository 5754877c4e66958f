# cython: language_level=3, boundscheck=False
"""A bare loop around each kernel that Python cannot call. Each returns what a test can check."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport encode_key
from fastmr._ext.serial.values cimport decode_value, encode_value
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record, Sink, key_prefix
from fastmr._ext.shuffle.sorter cimport Entry, sort_entries
from fastmr._ext.shuffle.table cimport KeyTable
from fastmr._ext.text.lines cimport LineCursor, next_line, start_lines
from fastmr._ext.text.parsing cimport Number, parse_number
from fastmr._ext.text.printing cimport MAX_PRINTED, print_float, print_int
from fastmr._ext.text.scan cimport POSITIONS_SLACK, scanner


cdef class Text:
    """Padded text, and where its words are."""

    cdef Buffer text, positions, out
    cdef uint32_t* edges
    cdef size_t words

    def __init__(self, bytes text):
        self.text, self.positions, self.out = Buffer(), Buffer(), Buffer()
        self.text.append(<char*>text, len(text))
        self.edges = <uint32_t*>self.positions.reserve(4 * (len(text) + POSITIONS_SLACK))
        self.find_words()

    cdef inline Record word(self, size_t index) noexcept:
        cdef uint32_t start = self.edges[2 * index], end = self.edges[2 * index + 1]
        return Record(self.text.data + start, self.text.data, end - start, 0, 0)

    def find_words(self):
        self.words = scanner().find_words(self.text.data, self.text.size, self.edges)
        return self.words

    def is_utf8(self):
        return scanner().is_utf8(self.text.data, self.text.size)

    def walk_lines(self):
        cdef LineCursor cursor
        cdef size_t lines = 0
        start_lines(&cursor, self.text.data, self.text.size, False)
        while next_line(&cursor):
            lines += 1
        return lines

    def count_distinct(self):
        cdef KeyTable table = KeyTable(256 << 20, sizeof(int64_t))
        cdef Record[BATCH_RECORDS] batch
        cdef (uint8_t*)[BATCH_RECORDS] states
        cdef size_t index, count, done = 0
        while done < self.words:
            count = min(self.words - done, <size_t>BATCH_RECORDS)
            for index in range(count):
                batch[index] = self.word(done + index)
            if not table.reserve(batch, count, 0):
                raise MemoryError
            table.find(batch, count, states)
            done += count
        return table.count

    def sort_to_median(self):
        cdef Entry* entries = <Entry*>self.out.reserve(2 * self.words * sizeof(Entry))
        cdef size_t index
        for index in range(self.words):
            word = self.word(index)
            entries[index] = Entry(key_prefix(word.key, word.key_size), self.edges[2 * index],
                                   word.key_size)
        sort_entries(entries, entries + self.words, self.words, self.text.data)
        middle = entries[self.words // 2]
        return (self.text.data + middle.offset)[:middle.key_size]

    def parse_and_add(self):
        cdef Number number
        cdef double total = 0
        cdef size_t index
        for index in range(self.words):
            word = self.word(index)
            if parse_number(word.key, word.key_size, c'.', &number):
                total += number.real
        return total


def print_numbers(bytes packed, bint are_floats):
    """`packed` holds int64s or doubles. Returns the size of their text."""
    cdef uint8_t[MAX_PRINTED] text
    cdef const char* source = packed
    cdef int64_t whole
    cdef double real
    cdef size_t index, size = 0
    for index in range(<size_t>len(packed) // 8):
        memcpy(&whole, source + 8 * index, 8)
        memcpy(&real, source + 8 * index, 8)
        size += (print_float(text, real) if are_floats else print_int(text, whole)) - &text[0]
    return size


def encode_keys(list keys):
    cdef Buffer out = Buffer()
    for key in keys:
        encode_key(out, key)
    return out


def encode_values(list values):
    cdef Buffer out = Buffer()
    for value in values:
        encode_value(out, value)
    return out


def decode_values(Buffer encoded):
    cdef const uint8_t* cursor = encoded.data
    values = []
    while cursor < encoded.data + encoded.size:
        values.append(decode_value(&cursor))
    return values


cdef class Counting(Sink):
    cdef readonly size_t records

    cdef int put(self, const Record* records, size_t count) except -1:
        self.records += count
        return 0
