"""Sorting lines, as `LC_ALL=C sort -s` does.

A line travels encoded as a bytes key, which is how the reducer writes it. Without sort keys it is
the record's key, and the value is empty. With them, it is the value of a key made from its fields.
"""

from itertools import islice

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memchr

from fastmr._ext.base.bits cimport copy_padded
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport BYTES_KEY
from fastmr._ext.serial.values cimport NONE
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Batch, Record
from fastmr._ext.task.context cimport Context
from fastmr._ext.task.mappers cimport CompiledMapper
from fastmr._ext.task.reducers cimport IdentityReducer
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.fields cimport append_bytes_key, append_decimal_key, flip_from
from fastmr._ext.text.lines cimport LineCursor, next_line, start_lines

from fastmr.errors import brief


cdef enum:
    BLANKS = -1  # as the separator: a field starts with the blanks before it

cdef uint8_t[64] NO_VALUE  # None, encoded and padded
NO_VALUE[0] = NONE


# Fields and characters count from 1. A last field of 0 is the line's end; a last character of
# 0 is its field's.
cdef struct SortKey:
    size_t first_field, first_character, last_field, last_character
    bint first_skips_blanks, last_skips_blanks, numeric, reverse


@cython.final
cdef class LineMapper(CompiledMapper):
    """`keys` are dicts with the members of SortKey; `separator` is one byte, or None."""

    cdef Buffer keys
    cdef int separator
    cdef LineCursor lines

    def __init__(self, keys, bytes separator):
        cdef SortKey key
        self.keys, self.separator = Buffer(), BLANKS if separator is None else separator[0]
        for key in keys:
            self.keys.append(&key, sizeof(SortKey))

    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1:
        self.split, self.context = split, context
        pairs = input_format.read(split)
        if not isinstance(pairs, LineBlocks):
            return self.map_pairs(iter(pairs))
        cdef TextBlocks blocks = (<LineBlocks>pairs).blocks
        cdef Py_ssize_t records = 0
        while blocks.next_block():
            records += self.map_lines(blocks.data, blocks.size)
        return records

    cdef Py_ssize_t map_pairs(self, pairs) except -1:
        cdef Buffer text = Buffer()
        cdef Py_ssize_t records = 0
        while some := list(islice(pairs, BATCH_RECORDS)):
            text.size = 0
            for _, line in some:
                if isinstance(line, str):
                    line = line.encode("utf-8", "surrogateescape")
                if not isinstance(line, bytes):
                    raise TypeError(f"sort takes lines as str or bytes, not {brief(line)}")
                text.append(<const char*>line, len(line))
                text.append_byte(c'\n')
            records += self.map_lines(text.data, text.size)
        return records

    cdef Py_ssize_t map_lines(self, const uint8_t* text, size_t size) except -1:
        cdef Record[BATCH_RECORDS] records
        cdef LineCursor* lines = &self.lines
        cdef Py_ssize_t count = 0, total = 0
        cdef uint8_t* tag
        start_lines(lines, text, size, True)
        while next_line(lines):
            total += 1
            if self.keys.size or total == 1:
                self.write_copy(lines.line, lines.line + lines.size)
                continue
            tag = <uint8_t*>lines.line - 1  # over the line feed before, which has been read
            tag[0] = BYTES_KEY
            records[count] = Record(tag, tag, lines.size + 1, 0, 0)
            count += 1
            if count == BATCH_RECORDS:
                self.context.put(records, count)
                count = 0
        self.context.put(records, count)
        return total

    cdef int write_copy(self, const uint8_t* line, const uint8_t* end) except -1:
        cdef Batch batch = self.context.batch
        cdef size_t index
        for index in range(self.keys.size // sizeof(SortKey)):
            self.append_key(batch.bytes, <SortKey*>self.keys.data + index, line, end)
        if self.keys.size:
            batch.end_key(0)
        batch.bytes.append_byte(BYTES_KEY)
        batch.bytes.advance_to(copy_padded(batch.bytes.reserve(end - line), line, end - line))
        if not self.keys.size:
            batch.end_key(0)
        return batch.end_record()

    cdef int append_key(self, Buffer out, const SortKey* key, const uint8_t* line,
                        const uint8_t* end) except -1:
        cdef const uint8_t* first = self.position(
            line, end, key.first_field, key.first_character - 1, key.first_skips_blanks
        )
        if key.last_character:
            end = self.position(line, end, key.last_field, key.last_character,
                                key.last_skips_blanks)
        elif key.last_field:
            end = self.field_end(self.position(line, end, key.last_field, 0, False), end)
        cdef size_t start = out.size
        if key.numeric:
            append_decimal_key(out, first, max(end - first, 0))
        else:
            append_bytes_key(out, first, max(end - first, 0))
        if key.reverse:
            flip_from(out, start)
        return 0

    cdef inline const uint8_t* position(self, const uint8_t* text, const uint8_t* end, size_t field,
                                        size_t characters, bint skips_blanks) noexcept:
        while field > 1 and text < end:
            text = self.field_end(text, end)
            text += text < end and self.separator != BLANKS
            field -= 1
        if skips_blanks:
            text = skip_blanks(text, end)
        return text + min(characters, <size_t>(end - text))

    cdef inline const uint8_t* field_end(self, const uint8_t* text, const uint8_t* end) noexcept:
        if self.separator != BLANKS:
            text = <const uint8_t*>memchr(text, self.separator, end - text)
            return text if text else end
        text = skip_blanks(text, end)
        while text < end and text[0] not in b" \t":
            text += 1
        return text


cdef inline const uint8_t* skip_blanks(const uint8_t* text, const uint8_t* end) noexcept nogil:
    while text < end and text[0] in b" \t":
        text += 1
    return text


@cython.final
cdef class LineBlocks:
    """A split's lines, ended by LF alone and not decoded. It iterates as (None, line)."""

    cdef TextBlocks blocks

    def __cinit__(self, split):
        self.blocks = TextBlocks(split, b"\n", keep_bom=True)

    def __iter__(self):
        for _, block in self.blocks:
            for line in block.removesuffix(b"\n").split(b"\n"):
                yield None, line


cdef class LineReducer(IdentityReducer):
    """Writes (line, None) for each record."""

    may_divide_keys = True
    cdef bint keyed

    def __init__(self, bint keyed):
        self.keyed = keyed

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        cdef const uint8_t* line
        cdef size_t index, size
        for index in range(count):
            line = records[index].value if self.keyed else records[index].key
            size = records[index].value_size if self.keyed else records[index].key_size
            self.listed[self.count + index] = Record(line, &NO_VALUE[0], size, 0, 1)
        self.count += count
        return 0


@cython.final
cdef class FirstLineReducer(LineReducer):
    """Writes only the first line of each key."""

    may_divide_keys = False
    cdef bint has_written

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        if self.has_written:
            return 0
        self.has_written = True
        return LineReducer.add(self, key, records, 1)

    cdef int end_key(self, const Record* key) except -1:
        self.has_written = False
        return 0
