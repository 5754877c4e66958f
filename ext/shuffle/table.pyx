"""The one hash table. Lookups go a batch at a time, so that their cache misses overlap."""

import os

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from fastmr._ext.base.bits cimport copy_padded, fold_multiply, load64, prefetch, store64, unlikely
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, shared_size
from fastmr._ext.shuffle.sorter cimport Entry


cdef enum:
    FIRST_SLOTS = 4096
    MOVED_SLOTS = 1024
    FRONT_SHIFT = 17  # a hash's top bits pick one of 32,768 slots, which fit the level 2 cache

# Random, so that no input can be made to collide. Output is sorted, and never shows them.
cdef uint64_t FIRST_SEED = int.from_bytes(os.urandom(8))
cdef uint64_t SECOND_SEED = int.from_bytes(os.urandom(8))

# 16 bytes read from WINDOW + 16 - n keep the first n bytes of a key.
cdef uint8_t[32] WINDOW
memset(WINDOW, 0xFF, 16)


@cython.final
cdef class KeyTable:
    """A hash table from encoded keys to states."""

    def __cinit__(self, size_t memory, size_t state_size):
        self.memory = min(memory, 1 << 31)
        self.state_size = state_size + 7 & ~<size_t>7
        self.rows = Arena(self.memory)
        self.front = Arena(sizeof(Slot) << 32 - FRONT_SHIFT)
        self._grow(FIRST_SLOTS)

    cdef bint reserve(self, const Record* records, size_t count, size_t outside) except -1:
        cdef size_t index, needed = self.used + count * (self.state_size + sizeof(RowHeader) + 8)
        for index in range(count):
            needed += records[index].key_size + records[index].hint_size
        cdef size_t keys = self.count + count, slots = self.mask + <size_t>1
        cdef bint crowded = 2 * keys > slots
        outside += (3 if crowded else 1) * slots * sizeof(Slot) + 2 * keys * sizeof(Entry)
        if self.count and needed + outside > self.memory:
            return False
        if needed > self.rows.capacity:  # one batch may exceed the budget
            self.rows = Arena(needed)
        if crowded:
            self._grow(2 * slots)
        return True

    cdef int _grow(self, size_t slots) except -1:
        cdef Arena grown = Arena(slots * sizeof(Slot))
        cdef size_t start
        memset(grown.data, 0, grown.capacity)  # a page that is first read would fault twice
        for start in range(0, self.mask + <size_t>1 if self.count else 0, MOVED_SLOTS):
            move_slots(<Slot*>self.index.data + start, <Slot*>grown.data, slots - 1)
        self.index, self.mask = grown, slots - 1
        return 0

    cdef void find(self, const Record* records, size_t count, uint8_t** states) noexcept nogil:
        cdef uint32_t[BATCH_RECORDS] hashes, offsets, missed
        cdef const Slot* front = <Slot*>self.front.data
        cdef uint8_t* rows = self.rows.data
        cdef size_t index, misses = 0, before_key = self.state_size + sizeof(RowHeader)
        cdef uint32_t offset
        cdef Slot slot
        for index in range(count):
            hashes[index] = hash_key(records[index].key, records[index].key_size)
            prefetch(&front[hashes[index] >> FRONT_SHIFT])
        for index in range(count):
            slot = front[hashes[index] >> FRONT_SHIFT]
            offsets[index], missed[misses] = slot.offset, index
            misses += slot.hash != hashes[index]
        if misses:
            self._guess(hashes, missed, misses, offsets)
        for index in range(count):
            offset = offsets[index]
            if unlikely(not offset or not holds_key(rows + offset, &records[index])):
                offset = self._find_or_add(&records[index], hashes[index])
            states[index] = rows + offset - before_key

    cdef void _guess(self, const uint32_t* hashes, const uint32_t* wanted, size_t count,
                     uint32_t* offsets) noexcept nogil:
        """For each wanted record, the first row with its hash, or 0. The rows are fetched."""
        cdef const Slot* slots = <Slot*>self.index.data
        cdef const uint8_t* rows = self.rows.data
        cdef uint32_t place, hash, mask = self.mask
        cdef size_t index, before_key = self.state_size + sizeof(RowHeader)
        for index in range(count):
            prefetch(&slots[hashes[wanted[index]] & mask])
        for index in range(count):
            hash = hashes[wanted[index]]
            place = hash & mask  # collisions are common, so the first step takes no branch
            place = (place + is_other(slots[place], hash)) & mask
            while unlikely(is_other(slots[place], hash)):
                place = (place + 1) & mask
            offsets[wanted[index]] = slots[place].offset
            prefetch(rows + slots[place].offset - before_key)
            prefetch(rows + slots[place].offset + 15)

    cdef uint32_t _find_or_add(self, const Record* record, uint32_t hash) noexcept nogil:
        cdef Slot* slots = <Slot*>self.index.data
        cdef uint32_t offset, place = hash & self.mask
        while offset := slots[place].offset:
            if slots[place].hash == hash and holds_key(self.rows.data + offset, record):
                return offset
            place = (place + 1) & self.mask
        slots[place] = Slot(hash, self._add_row(record))
        cdef Slot* front = <Slot*>self.front.data + (hash >> FRONT_SHIFT)
        if not front.offset:
            front[0] = slots[place]
        return slots[place].offset

    cdef uint32_t _add_row(self, const Record* record) noexcept nogil:
        cdef uint8_t* row = self.rows.data + self.used
        cdef size_t word, size = record.key_size + record.hint_size
        for word in range(self.state_size // 8):
            store64(row + 8 * word, 0)
        (<RowHeader*>(row + self.state_size))[0] = RowHeader(record.key_size, record.hint_size)
        cdef size_t offset = self.used + self.state_size + sizeof(RowHeader)
        copy_padded(self.rows.data + offset, record.key, size)
        self.used = offset + size + 7 & ~<size_t>7
        self.count += 1
        return offset

    cdef size_t read_row(self, size_t offset, Record* record) noexcept nogil:
        cdef RowHeader* header = <RowHeader*>(self.rows.data + offset + self.state_size)
        record.key = <uint8_t*>(header + 1)
        record.key_size, record.hint_size = header.key_size, header.hint_size
        return record.key - self.rows.data + header.key_size + header.hint_size + 7 & ~<size_t>7

    cdef int clear(self) except -1:
        memset(self.index.data, 0, self.index.capacity)
        memset(self.front.data, 0, self.front.capacity)
        self.used = self.count = 0
        return 0


cdef inline bint is_other(Slot slot, uint32_t hash) noexcept nogil:
    return (slot.hash != hash) & (slot.offset != 0)


cdef void move_slots(const Slot* old, Slot* new, size_t mask) noexcept nogil:
    cdef Slot[MOVED_SLOTS] taken
    cdef size_t index, place, count = 0
    for index in range(<size_t>MOVED_SLOTS):  # without a branch, as half of them are free
        taken[count] = old[index]
        count += old[index].offset != 0
    for index in range(count):
        place = taken[index].hash & mask
        place = (place + (new[place].offset != 0)) & mask
        while unlikely(new[place].offset):
            place = (place + 1) & mask
        new[place] = taken[index]


cdef inline uint32_t hash_key(const uint8_t* key, size_t size) noexcept nogil:
    cdef uint64_t state = SECOND_SEED + size
    while unlikely(size > 16):
        state = fold_multiply(load64(key) ^ FIRST_SEED, load64(key + 8) ^ state)
        key += 16
        size -= 16
    cdef const uint8_t* window = &WINDOW[16 - size]
    state = fold_multiply(load64(key) & load64(window) ^ FIRST_SEED,
                          load64(key + 8) & load64(window + 8) ^ state)
    return state * 0x9E3779B97F4A7C15ULL >> 32


cdef inline bint holds_key(const uint8_t* stored, const Record* record) noexcept nogil:
    cdef size_t size = record.key_size
    if unlikely((<const RowHeader*>stored - 1).key_size != size):
        return False
    if unlikely(size > 16):
        return shared_size(stored, record.key, size) == size
    cdef const uint8_t* window = &WINDOW[16 - size]
    return not ((load64(stored) ^ load64(record.key)) & load64(window)
                | (load64(stored + 8) ^ load64(record.key + 8)) & load64(window + 8))
