"""The sort buffer: the collector that keeps every record."""

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport copy_padded, load32, prefetch, store32, unlikely
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.shuffle.records cimport Record, Sink, key_prefix, record_bytes
from fastmr._ext.shuffle.sorter cimport Entry, sort_entries


cdef enum:
    HEADER_BYTES = 8  # hint size and value size, just before the key
    GAP = 64  # between the records and the entries, for copies that overrun
    GATHER_RECORDS = 16  # handed on at a time, while those AHEAD are fetched
    AHEAD = 32


@cython.final
cdef class SortBuffer(Sink):
    """Holds records within `memory`; when full, and at the end, spills them in key order.

    `open_spill(size)` is a context manager that gives the sink for about that many bytes.
    Records fill the arena from the front, and their entries from the back. The space between
    them is kept large enough for the sort's second copy of the entries.
    """

    cdef Arena arena
    cdef size_t memory, used, count
    cdef object open_spill

    def __cinit__(self, size_t memory, open_spill):
        self.memory = min(memory, 1 << 31) & ~<size_t>15
        self.arena = Arena(self.memory)
        self.open_spill = open_spill

    cdef inline Entry* entries_end(self) noexcept:
        return <Entry*>(self.arena.data + self.arena.capacity)

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index, needed
        for index in range(count):
            needed = HEADER_BYTES + record_bytes(&records[index]) + GAP + 2 * sizeof(Entry)
            if unlikely(self.used + 2 * sizeof(Entry) * self.count + needed > self.memory):
                self.make_room(needed)
            self.append(&records[index])
        return 0

    cdef int make_room(self, size_t needed) except -1:
        self.spill()
        needed = max(self.memory, needed + 15 & ~<size_t>15)  # one record may exceed the budget
        if needed != self.arena.capacity:
            self.arena = Arena(needed)
        return 0

    cdef inline void append(self, const Record* record) noexcept:
        cdef uint8_t* target = self.arena.data + self.used
        self.count += 1
        (self.entries_end() - self.count)[0] = Entry(
            key_prefix(record.key, record.key_size), self.used + HEADER_BYTES, record.key_size
        )
        store32(target, record.hint_size)
        store32(target + 4, record.value_size)
        target = copy_padded(target + HEADER_BYTES, record.key, record.key_size + record.hint_size)
        self.used = copy_padded(target, record.value, record.value_size) - self.arena.data

    cdef int spill(self) except -1:
        if not self.count:
            return 0
        cdef Entry* backwards = self.entries_end() - 1
        cdef Entry* entries = self.entries_end() - 2 * self.count
        cdef size_t index
        for index in range(self.count):
            entries[index] = (backwards - index)[0]
        sort_entries(entries, entries + self.count, self.count, self.arena.data)
        with self.open_spill(self.used) as sink:
            self.drain(entries, sink)
        self.used = self.count = 0
        return 0

    cdef int drain(self, const Entry* entries, Sink sink) except -1:
        cdef Record[GATHER_RECORDS] records
        cdef size_t index, count, done = 0
        cdef size_t reach = min(self.used // self.count + 32, <size_t>256)  # copies overrun
        cdef const uint8_t* key
        while done < self.count:
            count = min(self.count - done, <size_t>GATHER_RECORDS)
            for index in range(done + AHEAD, min(done + AHEAD + count, self.count)):
                prefetch_record(self.arena.data + entries[index].offset - HEADER_BYTES, reach)
            for index in range(count):
                key = self.arena.data + entries[done + index].offset
                records[index].key = key
                records[index].key_size = entries[done + index].key_size
                records[index].hint_size = load32(key - 8)
                records[index].value_size = load32(key - 4)
                records[index].value = key + records[index].key_size + records[index].hint_size
            sink.put(records, count)
            done += count
        return 0

    cpdef close(self):
        self.spill()


cdef inline void prefetch_record(const uint8_t* start, size_t size) noexcept nogil:
    cdef size_t at = 0
    while at < size:
        prefetch(start + at)
        at += 64
    prefetch(start + size)
