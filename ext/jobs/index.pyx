"""The inverted index: words with their places, gathered into postings and printed.

A place is a file's number, shifted left by `offset_bits`, plus the offset of a line in it.
A list of postings is pairs of varints: the step from the place before, and a count.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastmr._ext.aggregate.aggregator cimport Aggregator
from fastmr._ext.base.bits cimport copy_padded, leading_zeros, likely, read_varint, write_varint
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.jobs.words cimport WordMapper
from fastmr._ext.serial.values cimport (
    BYTES, LIST, STR, TUPLE, append_head, append_int, append_sized, put_int, take_int, take_sized
)
from fastmr._ext.shuffle.records cimport Batch, Record
from fastmr._ext.task.reducers cimport CompiledReducer
from fastmr._ext.text.lines cimport LineCursor, next_line, start_lines
from fastmr._ext.text.printing cimport MAX_PRINTED, print_int
from fastmr._ext.text.render cimport render_str
from fastmr._ext.text.writer cimport BufferedWriter


cdef enum:
    MAX_PIECE_BYTES = 1 << 20  # of a line of output
    MAX_LIST_BYTES = 32 << 20  # in the table; a longer list goes on in the next spill


@cython.final
cdef class PlaceMapper(WordMapper):
    """Writes (word, place). A split's `layout` is its file's number."""

    cdef int offset_bits
    cdef LineCursor lines

    def __init__(self, int offset_bits, *word_options):
        super().__init__(*word_options)
        self.offset_bits, self.words_only = offset_bits, offset_bits == 0

    cdef int map_text(self, const uint8_t* text, size_t size, int64_t offset) except -1:
        cdef int64_t file = <int64_t>self.split.layout << self.offset_bits
        if not self.offset_bits:
            return self.map_at(text, size, file)
        if offset + size >> self.offset_bits:
            raise OverflowError(f"offsets must be below 2 ** {self.offset_bits}")
        cdef int64_t line
        start_lines(&self.lines, text, size, False)
        while next_line(&self.lines):
            line = offset + (self.lines.line - text)
            if self.reader is not None and line == <int64_t>self.reader.blocks.bom_size:
                line = 0  # the first line starts before its byte order mark
            self.map_at(self.lines.line, self.lines.size, file + line)
        return 0

    cdef int map_at(self, const uint8_t* text, size_t size, int64_t place) except -1:
        self.value_size = put_int(self.value, place) - &self.value[0]
        return WordMapper.map_text(self, text, size, 0)


# The list so far ends with the step to `place`, whose count is still going up.
cdef struct OpenList:
    int64_t place
    uint64_t count
    uint32_t start  # in the aggregator's `lists`
    uint32_t size


cdef inline size_t room_for(size_t size) noexcept nogil:
    """Lists double as they grow, so their room follows from their size."""
    return <size_t>1 << 64 - leading_zeros(size - 1 | 7) if size else 0


@cython.final
cdef class Postings(Aggregator):
    """Gathers each word's places into a list of postings."""

    cdef Buffer lists

    def __init__(self):
        self.state_size, self.lists = sizeof(OpenList), Buffer()

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        cdef OpenList* entry = <OpenList*>state
        cdef int64_t place = take_int(&value)
        if place != entry.place or not entry.count:
            if entry.count:
                self.extend(entry, entry.count)
            self.extend(entry, <uint64_t>place - entry.place)
            entry.place, entry.count = place, 0
        entry.count += 1
        return value

    cdef inline int extend(self, OpenList* entry, uint64_t number) except -1:
        cdef size_t size = entry.size + (70 - leading_zeros(number | 1)) // 7
        if not likely(size <= room_for(entry.size)):
            self.move(entry, room_for(size))
        write_varint(self.lists.data + entry.start + entry.size, number)
        entry.size = size
        return 0

    cdef int move(self, OpenList* entry, size_t room) except -1:
        cdef uint8_t* target = self.lists.reserve(room)
        memcpy(target, self.lists.data + entry.start, entry.size)
        entry.start = self.lists.size
        self.lists.size += room
        # A list is copied a few times as it spills, and a very long one forces that spill.
        self.object_bytes += room * (1 if room < 1 << 16 else 2 if room < MAX_LIST_BYTES else 64)
        return 0

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef const OpenList* entry = <const OpenList*>state
        cdef uint8_t[10] count
        cdef size_t size = write_varint(count, entry.count) - &count[0]
        append_head(out, BYTES, entry.size + size)
        out.append(self.lists.data + entry.start, entry.size)
        return out.append(count, size)

    cdef int forget(self) except -1:
        self.lists.size = self.object_bytes = 0
        return 0


cdef class PostingsReducer(CompiledReducer):
    """Joins a word's lists, and writes them as a list of (file, count) or (file, offset)."""

    cdef Buffer names, name_ends, entries
    cdef int offset_bits
    cdef int64_t place
    cdef uint64_t count  # at `place`, which the next list may add to
    cdef size_t entry_count

    def __init__(self, int offset_bits, list names):
        self.offset_bits = offset_bits
        self.names, self.name_ends, self.entries = Buffer(), Buffer(), Buffer()
        for name in [b"", *names]:
            self.names.append(<const char*>name, len(name))
            self.name_ends.append(&self.names.size, sizeof(size_t))

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        cdef const uint8_t* cursor
        cdef const uint8_t* end
        cdef size_t index, size
        cdef uint64_t place
        for index in range(count):
            end, place = records[index].value, 0
            cursor = take_sized(&end, &size)
            while cursor < end:
                place += read_varint(&cursor)
                if self.count and <int64_t>place != self.place:
                    self.close_place(key)
                self.place = place
                self.count += read_varint(&cursor)
        return 0

    cdef int close_place(self, const Record* key) except -1:
        cdef const size_t* ends = <size_t*>self.name_ends.data + (self.place >> self.offset_bits)
        cdef int64_t offset = self.place & (<int64_t>1 << self.offset_bits) - 1
        for _ in range(self.count if self.offset_bits else 1):
            self.append_entry(key, self.names.data + ends[0], ends[1] - ends[0],
                              offset if self.offset_bits else self.count)
            self.entry_count += 1
        self.count = 0
        return 0

    cdef int append_entry(self, const Record* key, const uint8_t* name, size_t name_size,
                          int64_t number) except -1:
        append_head(self.entries, TUPLE, 2)
        append_sized(self.entries, STR, name, name_size)
        return append_int(self.entries, number)

    cdef int write_entries(self, const Record* key, bint is_last) except -1:
        cdef Batch batch = self.context.batch
        batch.copy_key(key)
        self.start_value(batch.bytes, is_last)
        batch.bytes.append(self.entries.data, self.entries.size)
        self.entries.size = 0
        return batch.end_record()

    cdef int start_value(self, Buffer out, bint is_last) except -1:
        return append_head(out, LIST, self.entry_count)

    cdef int end_key(self, const Record* key) except -1:
        self.close_place(key)
        self.write_entries(key, True)
        self.entry_count = 0
        return 0


@cython.final
cdef class PostingsPrinter(PostingsReducer):
    """Writes the entries as text for an IndexWriter: any BYTES pieces, then a last STR one."""

    cdef int append_entry(self, const Record* key, const uint8_t* name, size_t name_size,
                          int64_t number) except -1:
        if self.entries.size >= MAX_PIECE_BYTES:
            self.write_entries(key, False)
            self.context.batch.flush()
            self.context.tally.records -= 1  # the pieces of a line count as one record
        cdef uint8_t* target = self.entries.reserve(name_size + MAX_PRINTED + 4)
        if not self.offset_bits:
            target[0] = c' '
            target += self.entry_count != 0
            target[0] = c'('
            target += 1
        target = copy_padded(target, name, name_size)
        target[0] = c'#' if self.offset_bits else c','
        target = print_int(target + 1, number)
        target[0] = c';' if self.offset_bits else c')'
        self.entries.advance_to(target + 1)
        return 0

    cdef int start_value(self, Buffer out, bint is_last) except -1:
        return append_head(out, STR if is_last else BYTES, self.entries.size)


@cython.final
cdef class IndexWriter(BufferedWriter):
    """Text output whose lines may come in pieces, and so need not fit in memory."""

    cdef bint line_is_open

    cdef int render(self, const Record* record) except -1:
        cdef const uint8_t* cursor = record.value
        cdef size_t size
        cdef const uint8_t* text = take_sized(&cursor, &size)
        if not self.line_is_open:
            render_str(self.out, record.key, record.key_size)
            self.out.append_byte(c'\t')
        self.out.append(text, size)
        self.line_is_open = record.value[0] == BYTES
        return 0 if self.line_is_open else self.out.append_byte(c'\n')
