"""Gathers records as the columns of a table."""

from fastmr.errors import JobError

from libc.stdint cimport uint8_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport key_to_value
from fastmr._ext.serial.values cimport DICT, encode_value
from fastmr._ext.shuffle.records cimport Record, Sink, record_bytes
from fastmr._ext.table.cells cimport CELL_BYTES, MAX_ROWS, Cells, NamedCells
from fastmr._ext.table.row cimport is_row

cdef Cells PAIR_NAMES = Cells(["key", "value"])


cdef class RowGatherer(Sink):
    """A dict under the key None is a row; any other record has the columns `key` and `value`.

    It is full at about `memory` bytes. As a sink it then calls `drain`, which a subclass defines.
    """

    cdef public size_t memory
    cdef NamedCells table
    cdef Buffer spare
    cdef size_t size

    def __init__(self, size_t memory):
        self.memory, self.table, self.spare = memory, NamedCells(), Buffer()

    def __len__(self):
        return self.table.rows

    def gather(self, pairs, bint gives_rows):
        """Add pairs from an iterator until full, and then `take` them.

        With `gives_rows`, a dict is a row under any key.
        """
        cdef size_t key_size
        for key, value in pairs:
            self.spare.size = 0
            if not (type(value) is dict and (gives_rows or key is None)):
                encode_value(self.spare, key)
            key_size = self.spare.size
            encode_value(self.spare, value)
            if self.add(self.spare.data if key_size else NULL, self.spare.data + key_size,
                        self.spare.size):
                break
        return self.take()

    def take(self):
        """(the Cells for each name, the number of rows), which leaves it empty."""
        cdef NamedCells table = self.table
        self.table, self.size = NamedCells(), 0
        return table.by_name(), table.rows

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef const Record* record
        cdef size_t index
        for index in range(count):
            record = &records[index]
            self.spare.size = 0
            if not is_row(record):
                key_to_value(self.spare, record)
            try:
                is_full = self.add(self.spare.data if self.spare.size else NULL, record.value,
                                   record_bytes(record))
            except ValueError as error:
                raise JobError(f"the output is no table: {error}") from None
            if is_full:
                self.drain()
        return 0

    cdef inline bint add(self, const uint8_t* key, const uint8_t* value, size_t size) except -1:
        """Without a key, the value is the row. Returns whether that made it full."""
        cdef const uint8_t* name = PAIR_NAMES.encoded.data
        if key == NULL:
            if value[0] != DICT:  # it was pickled
                raise ValueError("a row nests too deeply")
            self.table.add_dict(&value)
        else:
            self.table.column(&name, 0).add(&key)
            self.table.column(&name, 1).add(&value)
            self.table.rows += 1
        self.size += size + CELL_BYTES * len(self.table.columns)
        return self.size >= self.memory or self.table.rows == MAX_ROWS
