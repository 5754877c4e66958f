"""Records to lines on their way into a Streaming command, and back on their way out."""

from fastmr.errors import JobError

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.adapters.key_fields cimport KeyFields
from fastmr._ext.adapters.text_records cimport (
    Text, append_text, append_text_key, find_separator, key_text, sized_text
)
from fastmr._ext.base.bits cimport copy_padded
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport BYTES, append_head
from fastmr._ext.shuffle.records cimport MAX_RECORD_BYTES, Batch, Record
from fastmr._ext.task.context cimport Context
from fastmr._ext.task.reducers cimport CompiledReducer
from fastmr._ext.text.blocks cimport TextBlocks
from fastmr._ext.text.lines cimport LineCursor, next_line, start_lines

cdef size_t FEED_BYTES = 256 << 10


def pipe_lines(TextBlocks blocks not None, stream):
    """Write a split's lines, each ended by LF. Returns how many there were."""
    cdef size_t count = 0
    cdef bytes text
    while blocks.next_block():
        text = blocks.data[:blocks.size]
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        count += blocks.count_ends(blocks.data, blocks.size) + (not text.endswith(b"\n"))
        stream.write(text if text.endswith(b"\n") else text + b"\n")
    return count


@cython.final
cdef class LineCutter:
    """A binary stream whose lines become records. The key ends at separator `key_fields`."""

    cdef Batch batch
    cdef bytes separator
    cdef size_t key_fields
    cdef KeyFields order
    cdef Buffer pending  # the start of a line whose end has yet to come
    cdef LineCursor cursor

    def __cinit__(self, Context context not None, bytes separator not None, size_t key_fields,
                  KeyFields order):
        self.batch, self.separator, self.key_fields = context.batch, separator, key_fields
        self.order, self.pending = order, Buffer()

    def write(self, bytes text not None):
        self.pending.append(<const char*>text, len(text))
        # A CR at the very end may be the first half of a CRLF.
        cdef Py_ssize_t last = text.rfind(b"\n")
        last = max(last, text.rfind(b"\r", last + 1, -1))
        if last >= 0:
            self.cut_lines(self.pending.size - len(text) + last + 1)
        elif self.pending.size > MAX_RECORD_BYTES:
            raise JobError(f"a command wrote a line over the limit of {MAX_RECORD_BYTES >> 20} MiB")

    def close(self):
        self.cut_lines(self.pending.size)

    cdef int cut_lines(self, size_t size) except -1:
        start_lines(&self.cursor, self.pending.data, size, False)
        while next_line(&self.cursor):
            self.cut(self.cursor.line, self.cursor.line + self.cursor.size)
        self.pending.drop(size)
        return 0

    cdef inline int cut(self, const uint8_t* line, const uint8_t* end) except -1:
        cdef const uint8_t* value = line
        cdef const uint8_t* key_end = end
        cdef size_t left = self.key_fields
        while left:
            key_end = find_separator(value, end, self.separator)
            value = end if key_end == end else key_end + len(self.separator)
            left = 0 if key_end == end else left - 1
        return self.put_record(Text(line, key_end - line), Text(value, end - value))

    def put(self, bytes key not None, bytes value not None):
        """Write a record that is cut already."""
        cdef Buffer padded = self.pending
        cdef size_t start = padded.size
        padded.append(<const char*>key, len(key))
        padded.append(<const char*>value, len(value))
        padded.size = start
        self.put_record(Text(padded.data + start, len(key)),
                        Text(padded.data + start + len(key), len(value)))

    cdef inline int put_record(self, Text key, Text value) except -1:
        cdef Buffer out = self.batch.bytes
        self.batch.end_key(append_text_key(out, key) if self.order is None
                           else self.order.append_sort_key(out, key))
        append_head(out, BYTES, value.size)
        append_text(out, value)
        return self.batch.end_record()


@cython.final
cdef class PipeReducer(CompiledReducer):
    """Writes a line for each value to the stream that `start(context)` gives at the first."""

    sees_whole_part = True

    cdef object start, stream
    cdef bytes separator
    cdef Buffer head, lines  # the current key with its separator; what is yet to be written

    def __init__(self, start, bytes separator not None):
        self.start, self.separator = start, separator
        self.head, self.lines = Buffer(), Buffer()

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        cdef Buffer head = self.head, lines = self.lines
        cdef uint8_t* target
        cdef size_t index
        cdef Text value
        if not head.size:
            append_text(head, key_text(key))
            head.append(<const char*>self.separator, len(self.separator))
        for index in range(count):
            value = sized_text(records[index].value)
            target = copy_padded(lines.reserve(head.size + value.size + 1), head.data, head.size)
            target = copy_padded(target, value.data, value.size)
            target[0] = c'\n'
            lines.advance_to(target + 1)
            if lines.size >= FEED_BYTES:
                self.feed()
        return 0

    cdef int end_key(self, const Record* key) except -1:
        self.head.size = 0
        return 0

    cdef int feed(self) except -1:
        if self.stream is None:
            self.stream = self.start(self.context)
        self.stream.write(self.lines)
        self.lines.size = 0
        return 0

    cdef int finish(self) except -1:
        if self.lines.size:
            self.feed()
        if self.stream is not None:
            self.stream.close()
        return 0
