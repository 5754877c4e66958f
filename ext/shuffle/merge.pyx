# distutils: extra_compile_args = -fno-tree-slp-vectorize
"""The k-way merge of sorted runs.

The option above keeps GCC from holding a Player in a vector register, which is twice as slow.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport UINT64_MAX, uint64_t

from fastmr._ext.base.bits cimport likely, unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport (
    BATCH_BYTES, BATCH_RECORDS, PREFIX_BYTES, Record, Sink, compare_keys, is_whole_key, key_prefix,
    record_bytes, same_key
)
from fastmr._ext.shuffle.runs cimport RunReader


cdef enum:
    HEAD_RECORDS = 32

cdef uint64_t EXHAUSTED = UINT64_MAX  # above any key_prefix, whose last byte is at most 8


cdef struct Player:
    uint64_t prefix
    uint64_t run


# A run's next records. They are unpacked in bulk, which keeps that work out of the chain of
# dependent steps from one winner to the next.
cdef struct Head:
    size_t position, count
    uint64_t[HEAD_RECORDS] prefixes
    Record[HEAD_RECORDS] records


def merge_runs(paths, Sink sink not None, bytes lower not None=b"", bytes upper=None,
               tuple lower_within=(), tuple upper_within=()):
    """Put the records with `lower <= key < upper` into a sink, in order; count them.

    Of equal keys, those of an earlier run come first. A bound may lie among the records of its
    key, at (number of a run, offset of a block in it).
    """
    readers = [RunReader(path) for path in paths]
    for run, reader in enumerate(readers):
        reader.select(bound(run, lower, lower_within), bound(run, upper, upper_within))
    readers = [reader for reader in readers if not (<RunReader>reader).is_exhausted()]
    if len(readers) <= 1:
        return sum([reader.pump(sink) for reader in readers])
    # Keys between two bounds start as both do, so those bytes need no comparing.
    cdef size_t shared = 0
    for low, high in zip(lower, upper or b""):
        if low != high:
            break
        shared += 1
    return LoserTree(readers, shared).pump(sink)


cdef object bound(Py_ssize_t run, bytes key, tuple within):
    if not within or run > within[0]:
        return key
    return within[1] if run == within[0] else key + b"\0"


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

    cdef uint64_t refill(self, size_t run) except? 1:
        cdef Head* head = &self.heads[run]
        cdef size_t index
        head.position = 0
        head.count = (<RunReader>self.readers[run]).read_batch(head.records, HEAD_RECORDS)
        for index in range(head.count):
            head.prefixes[index] = key_prefix(head.records[index].key + self.depth,
                                              head.records[index].key_size - self.depth)
        return head.prefixes[0] if head.count else EXHAUSTED

    cdef inline const Record* first_of(self, size_t run) noexcept:
        return &self.heads[run].records[self.heads[run].position]

    cdef inline bint beats(self, Player left, Player right) noexcept:
        if likely(left.prefix != right.prefix):
            return left.prefix < right.prefix
        if is_whole_key(left.prefix) or left.prefix == EXHAUSTED:
            return left.run < right.run
        cdef const Record* first = self.first_of(left.run)
        cdef const Record* second = self.first_of(right.run)
        cdef size_t known = self.depth + PREFIX_BYTES
        cdef int order = compare_keys(first.key + known, first.key_size - known,
                                      second.key + known, second.key_size - known)
        return order < 0 if order else left.run < right.run

    cdef Player play(self, size_t node) except *:
        """Fill the tree below a node, and return its winner."""
        if node >= self.size:
            return Player(self.refill(node - self.size), node - self.size)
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
            player = Player(min(player.prefix, loser.prefix), player.run ^ runs)
            loser[0] = Player(loser.prefix ^ prefixes, loser.run ^ runs)
            node //= 2
        return player

    cdef object pump(self, Sink sink):
        cdef Record[BATCH_RECORDS] records
        cdef Player winner = self.play(1)
        cdef Head* head
        cdef size_t count, size, total = 0
        while winner.prefix != EXHAUSTED:
            count = size = 0
            while count < BATCH_RECORDS and size < BATCH_BYTES and winner.prefix != EXHAUSTED:
                head = &self.heads[winner.run]
                records[count] = head.records[head.position]
                size += record_bytes(&records[count])
                count += 1
                head.position += 1
                if unlikely(head.position == head.count):
                    winner.prefix = self.refill(winner.run)
                elif likely(head.prefixes[head.position] != winner.prefix):
                    winner.prefix = head.prefixes[head.position]
                elif same_key(&head.records[head.position], &records[count - 1]):
                    continue  # it wins again
                winner = self.replay(winner)
            sink.put(records, count)
            total += count
            PyErr_CheckSignals()
        return total
