"""An aggregator at work: as the map side's collector, and as a reducer."""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memset

from fastmr._ext.aggregate.aggregator cimport Aggregator
from fastmr._ext.base.bits cimport prefetch
from fastmr._ext.base.memory cimport Arena, Buffer
from fastmr._ext.serial.keys cimport decode_key
from fastmr._ext.shuffle.partition cimport Partitioner
from fastmr._ext.shuffle.records cimport (
    BATCH_RECORDS, Batch, Record, Sink, key_prefix, without_part
)
from fastmr._ext.shuffle.sorter cimport Entry, sort_entries
from fastmr._ext.shuffle.table cimport KeyTable, RowHeader
from fastmr._ext.task.reducers cimport CompiledReducer


cdef object failure(Aggregator aggregator, Record record, error):
    return user_code_failed(f"aggregator {aggregator}", decode_key(&record), error)


@cython.final
cdef class AggregateTable(Sink):
    """Combines records in place; when full, and at the end, spills a record per key, in order.

    `open_spill` is as for SortBuffer. The spilled values are states to merge, or with `finish`
    the results. `width` is the size of the part before each key.
    """

    cdef Aggregator aggregator
    cdef KeyTable table
    cdef object open_spill
    cdef Partitioner partitioner
    cdef size_t width, reducers
    cdef bint finish
    cdef readonly size_t records_in, records_out

    def __cinit__(self, Aggregator aggregator not None, size_t memory, open_spill, size_t width,
                  bint finish):
        self.aggregator, self.table = aggregator, KeyTable(memory, aggregator.state_size)
        self.open_spill, self.width, self.finish = open_spill, width, finish

    def order_by_part(self, Partitioner partitioner not None, Py_ssize_t reducers):
        """Spill part by part, for a partitioner that comes after the table and needs no value."""
        self.partitioner, self.reducers = partitioner, reducers

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef (uint8_t*)[BATCH_RECORDS] states
        cdef Aggregator aggregator = self.aggregator
        cdef size_t index = 0
        while not self.table.reserve(records, count, aggregator.object_bytes):
            self.spill()
        self.table.find(records, count, states)
        try:
            for index in range(aggregator.add_easy(states, records, count), count):
                aggregator.add(states[index], records[index].value)
        except Exception as error:
            raise failure(aggregator, without_part(&records[index], self.width), error) from None
        self.records_in += count
        return 0

    cdef int spill(self) except -1:
        cdef size_t index, offset = 0, count = self.table.count
        if not count:
            return 0
        cdef Arena storage = Arena(2 * count * sizeof(Entry))
        cdef Entry* entries = <Entry*>storage.data
        cdef Record row
        for index in range(count):
            offset = self.table.read_row(offset, &row)
            entries[index] = Entry(key_prefix(row.key, row.key_size),
                                   row.key - self.table.rows.data, row.key_size)
        sort_entries(entries, entries + count, count, self.table.rows.data)
        if self.partitioner is not None:
            self.sort_by_part(entries, count)
        with self.open_spill(self.table.used // 4) as sink:
            self.drain(entries, count, Batch(sink))
        self.records_out += count
        self.table.clear()
        return self.aggregator.forget()

    cdef int sort_by_part(self, Entry* entries, size_t count) except -1:
        cdef const uint8_t* rows = self.table.rows.data
        cdef size_t index
        cdef Record row
        for index in range(count):
            prefetch(rows + entries[min(index + 32, count - 1)].offset)
            row = Record(rows + entries[index].offset, NULL, entries[index].key_size, 0, 0)
            # As the prefix of a whole key, so that the stable sort looks no further.
            entries[index].prefix = self.partitioner.partition(&row, self.reducers) << 8
        sort_entries(entries, entries + count, count, rows)
        return 0

    cdef int drain(self, const Entry* entries, size_t count, Batch batch) except -1:
        cdef size_t index, before_key = self.table.state_size + sizeof(RowHeader)
        cdef const uint8_t* rows = self.table.rows.data
        cdef const uint8_t* ahead
        cdef Record row
        for index in range(count):
            ahead = rows + entries[min(index + 32, count - 1)].offset
            prefetch(ahead - before_key)
            prefetch(ahead + 31)
            self.table.read_row(entries[index].offset - before_key, &row)
            batch.copy_key(&row)
            if self.finish:
                self.append_result(&row, row.key - before_key, batch.bytes)
            else:
                self.aggregator.save(row.key - before_key, batch.bytes)
            batch.end_record()
        return batch.flush()

    cdef int append_result(self, const Record* row, const uint8_t* state, Buffer out) except -1:
        try:
            return self.aggregator.finish(state, out)
        except Exception as error:
            raise failure(self.aggregator, without_part(row, self.width), error) from None

    cpdef close(self):
        self.spill()


@cython.final
cdef class AggregateReducer(CompiledReducer):
    """Merges the states that AggregateTable spilled, and writes each key's result."""

    cdef Aggregator aggregator
    cdef Buffer state

    def __init__(self, Aggregator aggregator not None):
        self.aggregator = aggregator.fresh()
        self.state = Buffer(aggregator.state_size)
        memset(self.state.data, 0, self.state.capacity)

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        cdef const uint8_t* saved
        cdef size_t index
        try:
            for index in range(count):
                saved = records[index].value
                self.aggregator.merge(self.state.data, saved, saved + records[index].value_size)
        except Exception as error:
            raise failure(self.aggregator, key[0], error) from None
        return 0

    cdef int end_key(self, const Record* key) except -1:
        cdef Batch batch = self.context.batch
        batch.copy_key(key)
        try:
            self.aggregator.finish(self.state.data, batch.bytes)
        except Exception as error:
            raise failure(self.aggregator, key[0], error) from None
        memset(self.state.data, 0, self.aggregator.state_size)
        self.aggregator.forget()
        return batch.end_record()
