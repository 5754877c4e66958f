"""Cuts a stream into blocks of whole records, and decides which of them a split owns."""

from io import BufferedReader

from fastmr.errors import JobError, RecordError

cimport cython
from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport INT64_MAX
from libc.string cimport memcmp

from fastmr._ext.base.sanitizer cimport poison_unused
from fastmr._ext.shuffle.records cimport MAX_RECORD_BYTES
from fastmr._ext.text.scan cimport is_space, memmem, scanner


cdef enum:
    READ_BYTES = 128 << 10  # stays in the level 2 cache while it is parsed
    TAIL_BYTES = 4 << 10  # read past the split's end, to finish its last record
    NOT_FOUND = -1


@cython.final
cdef class TextBlocks:
    """A split's text. `open` gives the whole file as a binary stream; `split.open` by default."""

    def __cinit__(self, split, bytes delimiter=None, open=None, bint keep_bom=False):
        self.split, self.delimiter, self.keeps_bom = split, delimiter, keep_bom
        self._open = open or split.open
        self._end = INT64_MAX if split.end >= split.size else split.end
        self._buffer = Buffer()

    def __iter__(self):
        return self

    def __next__(self):
        """(offset, bytes) of the next block."""
        if not self.next_block():
            raise StopIteration
        return self.offset, self.data[:self.size]

    cdef bint next_block(self) except -1:
        self.bom_size = 0
        if self._stream is None:
            self._start()
        self._discard(self._used)
        cdef Py_ssize_t end = 0 if self._done else self._block_end()
        self.data, self.offset = self._buffer.data, self._position
        self.size = self._used = end
        if not end:
            self.close()
        return end != 0

    cpdef close(self):
        self._done = True
        if self._stream is not None:
            self._stream.close()
        if self._counter is not None:
            self._counter.close()
            self._counter = None

    cdef int _start(self) except -1:
        """Open the stream, and step to the first record that starts in the split."""
        cdef int64_t start = self.split.start
        cdef size_t lookback = 1 if self.delimiter is None else len(self.delimiter)
        cdef Py_ssize_t first
        self._stream = self._open()
        if start == 0:
            while self._buffer.size < 3 and not self._at_eof:
                self._fill()
            if not self.keeps_bom and self._buffer.size >= 3 and not memcmp(
                self._buffer.data, <const char*>b"\xef\xbb\xbf", 3
            ):
                self._used = self.bom_size = 3
                self._end = max(self._end, 4)  # the first record still starts at 0
            return 0
        self._position = self._stream.seek(max(start - <int64_t>lookback, 0))
        while (first := self._first_boundary(max(start - self._position, 0))) == NOT_FOUND:
            if self._at_eof or self._position >= self._end:
                break
            self._discard(self._buffer.size - min(self._buffer.size, lookback))
            self._fill()
        self._used = max(first, 0)
        self._done = first == NOT_FOUND or self._position + first >= self._end
        return 0

    cdef Py_ssize_t _block_end(self) except -2:
        cdef Py_ssize_t end
        while True:
            if not self._at_eof and self._position + <int64_t>self._buffer.size < self._end:
                self._fill()
            if self._position + <int64_t>self._buffer.size >= self._end:
                end = self._first_boundary(max(self._end - self._position, 0))
                if end != NOT_FOUND:
                    self._done = True
                    return end
            if self._at_eof:
                self._done = True
                return self._buffer.size
            if (end := self._last_boundary()) != NOT_FOUND:
                return end
            if self._buffer.size > MAX_RECORD_BYTES:
                raise RecordError(self.split.name, self.line_at(self._position),
                                  f"this line is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
            if self._position + <int64_t>self._buffer.size >= self._end:
                self._fill()

    cdef int _fill(self) except -1:
        """Read more. A record that outgrows the buffer doubles it, so rescanning stays linear."""
        cdef int64_t reached = self._position + self._buffer.size
        cdef size_t wanted = max(min(self._end - reached, <int64_t>READ_BYTES), <int64_t>TAIL_BYTES)
        wanted = max(wanted, min(self._buffer.size, <size_t>MAX_RECORD_BYTES // 8))
        room = PyMemoryView_FromMemory(<char*>self._buffer.reserve(wanted), wanted, PyBUF_WRITE)
        cdef size_t count = self._stream.readinto(room)
        self._buffer.size += count
        poison_unused(self._buffer)
        # A buffered stream gives all that was asked for until its end.
        self._at_eof = count < (wanted if type(self._stream) is BufferedReader else 1)
        return 0

    cdef int _discard(self, size_t count) except -1:
        self._buffer.drop(count)
        self._position += count
        self._used = 0
        return 0

    cdef Py_ssize_t _first_boundary(self, size_t lowest) noexcept:
        """The first place in the buffer, from `lowest` on, just after a record's end."""
        cdef const uint8_t* text = self._buffer.data
        cdef const uint8_t* found
        cdef size_t at, size = self._buffer.size
        cdef size_t width = 1 if self.delimiter is None else len(self.delimiter)
        lowest -= min(lowest, width)
        if lowest >= size:
            return NOT_FOUND
        if self.delimiter is not None:
            found = memmem(text + lowest, size - lowest, <const char*>self.delimiter, width)
            return found - text + width if found else NOT_FOUND
        for at in range(lowest, size):
            if text[at] == c'\n':
                return at + 1
            if text[at] == c'\r' and (text[at + 1] != c'\n' if at + 1 < size else self._at_eof):
                return at + 1
        return NOT_FOUND

    cdef Py_ssize_t _last_boundary(self) noexcept:
        cdef const uint8_t* text = self._buffer.data
        cdef Py_ssize_t at, following, size = self._buffer.size
        cdef uint8_t last
        if self.delimiter is not None and len(self.delimiter) > 1:
            at = NOT_FOUND  # forwards, as a delimiter may overlap itself
            while (following := self._first_boundary(max(at, 0) + len(self.delimiter))) >= 0:
                at = following
            return at
        last = c'\n' if self.delimiter is None else self.delimiter[0]
        for at in range(size, 0, -1):
            if text[at - 1] == last:
                return at
            if text[at - 1] == c'\r' and self.delimiter is None and at < size:
                return at
        if self.cut_at_spaces and self.delimiter is None and size >= READ_BYTES:
            for at in range(size - 1, 0, -1):
                if is_space(text[at - 1]):
                    return at
        return NOT_FOUND

    cdef size_t count_ends(self, const uint8_t* text, size_t size) noexcept:
        if self.delimiter is None:
            return scanner().count_line_ends(text, size)
        cdef const uint8_t* end = text + size
        cdef size_t count = 0, width = len(self.delimiter)
        while text := memmem(text, end - text, <const char*>self.delimiter, width):
            text += width
            count += 1
        return count

    cpdef int64_t line_at(self, int64_t offset) except -1:
        if self._counter is None or offset < self._counted_to:
            self._counter = TextBlocks(self.split.whole(), self.delimiter, self._open, True)
            self._counter.cut_at_spaces = True
            self._lines_counted = self._counted_to = 0
        cdef TextBlocks counter = self._counter
        cdef int64_t reach
        while self._counted_to < offset:
            if self._counted_to == counter.offset + <int64_t>counter.size:
                if not counter.next_block():
                    raise JobError(f"{self.split.name} changed while the job read it")
            reach = min(offset, counter.offset + <int64_t>counter.size)
            self._lines_counted += counter.count_ends(
                counter.data + (self._counted_to - counter.offset), reach - self._counted_to
            )
            self._counted_to = reach
        return self._lines_counted + 1
