"""The k-way merge of sorted runs."""

import os

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport UINT64_MAX, uint8_t, uint64_t

from fastmr._ext.base.bits cimport likely, prefetch, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport (
    BATCH_BYTES, BATCH_RECORDS, PREFIX_BYTES, Record, Sink, compare_keys, is_whole_key, key_prefix,
    record_bytes, unpack_record
)
from fastmr._ext.shuffle.runs cimport RunReader

cdef uint64_t EXHAUSTED = UINT64_MAX  # above any key_prefix, whose last byte is at most 8


cdef struct Player:
    uint64_t prefix
    uint64_t run


cdef struct Head:
    Record record
    void* reader  # a RunReader, which the tree's list keeps alive


def merge_runs(paths, Sink sink not None, bytes lower not None=b"", bytes upper=None):
    """Put the records with `lower <= key < upper` into a sink, in order; count them.

    Of equal keys, those of an earlier run come first.
    """
    readers = [RunReader(path) for path in paths]
    for reader in readers:
        reader.select_keys(lower, upper)
    if len(readers) <= 1:
        return sum([reader.pump(sink) for reader in readers])
    # Keys between two bounds start as both do, so those bytes need no comparing.
    return LoserTree(readers, len(os.path.commonprefix([lower, upper or b""]))).pump(sink)


@cython.final
cdef class LoserTree:
    """A tournament of the runs' first records.

    Run r is the leaf `size + r`, node n plays the winners of 2n and 2n + 1 and keeps the loser,
    so replacing the winner replays one match per level.

                1
              2   3
             4 5 6 7      size = 4
    """

    cdef list readers
    cdef Buffer storage
    cdef Player* losers
    cdef Head* heads
    cdef size_t size, depth

    def __cinit__(self, list readers, size_t depth):
        self.readers, self.size, self.depth = readers, len(readers), depth
        self.storage = Buffer(self.size * (sizeof(Player) + sizeof(Head)))
        self.losers = <Player*>self.storage.data
        self.heads = <Head*>(self.losers + self.size)
        for run, reader in enumerate(readers):
            self.heads[run].reader = <void*>reader

    cdef inline uint64_t read_head(self, size_t run) except? 1:
        cdef Head* head = &self.heads[run]
        if unlikely((<RunReader>head.reader).cursor >= (<RunReader>head.reader).checked):
            if not (<RunReader>head.reader).advance():
                return EXHAUSTED
        cdef const uint8_t* following = unpack_record((<RunReader>head.reader).cursor, &head.record)
        (<RunReader>head.reader).cursor = following
        prefetch(following)
        return key_prefix(head.record.key + self.depth, head.record.key_size - self.depth)

    cdef inline bint beats(self, Player left, Player right) noexcept:
        if likely(left.prefix != right.prefix):
            return left.prefix < right.prefix
        if is_whole_key(left.prefix) or left.prefix == EXHAUSTED:
            return left.run < right.run
        cdef const Record* first = &self.heads[left.run].record
        cdef const Record* second = &self.heads[right.run].record
        cdef size_t known = self.depth + PREFIX_BYTES
        cdef int order = compare_keys(first.key + known, first.key_size - known,
                                      second.key + known, second.key_size - known)
        return order < 0 if order else left.run < right.run

    cdef Player play(self, size_t node) except *:
        """Fill the tree below a node, and return its winner."""
        if node >= self.size:
            return Player(self.read_head(node - self.size), node - self.size)
        cdef Player left = self.play(2 * node), right = self.play(2 * node + 1)
        if self.beats(right, left):
            left, right = right, left
        self.losers[node] = right
        return left

    cdef inline Player replay(self, Player player) noexcept:
        cdef size_t node = (self.size + player.run) // 2
        cdef uint64_t swap, prefixes, runs
        cdef Player* loser
        while node:
            loser = &self.losers[node]
            swap = -<uint64_t>self.beats(loser[0], player)  # a mask: a branch would be a coin toss
            prefixes = (loser.prefix ^ player.prefix) & swap
            runs = (loser.run ^ player.run) & swap
            loser[0] = Player(loser.prefix ^ prefixes, loser.run ^ runs)
            player = Player(player.prefix ^ prefixes, player.run ^ runs)
            node //= 2
        return player

    cdef object pump(self, Sink sink):
        cdef Record[BATCH_RECORDS] records
        cdef Player winner = self.play(1)
        cdef size_t count, size, total = 0
        while winner.prefix != EXHAUSTED:
            count = size = 0
            while count < BATCH_RECORDS and size < BATCH_BYTES and winner.prefix != EXHAUSTED:
                records[count] = self.heads[winner.run].record
                size += record_bytes(&records[count])
                count += 1
                winner = self.replay(Player(self.read_head(winner.run), winner.run))
            sink.put(records, count)
            total += count
            PyErr_CheckSignals()
        return total
