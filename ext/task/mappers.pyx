"""Feeds a split's records to a mapper, compiled or Python."""

from fastmr.errors import brief, user_traceback

cimport cython
from cpython.tuple cimport PyTuple_GET_ITEM

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport append_utf8
from fastmr._ext.shuffle.records cimport (
    BATCH_RECORDS, MAX_HEADER_BYTES, Record, Sink, pack_record, record_bytes, unpack_record
)


cdef class CompiledMapper(Recipe):
    """The base of mappers that take a whole split."""

    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1:
        raise NotImplementedError


cdef class TextMapper(CompiledMapper):
    """The base of compiled mappers of text."""

    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1:
        cdef Py_ssize_t records
        self.split, self.context = split, context
        pairs = input_format.read(split)
        if isinstance(pairs, TextReader):
            self.reader = pairs
            self.reader.blocks.cut_at_spaces = self.words_only
            while self.reader.next_text():
                self.map_text(self.reader.text, self.reader.text_size, self.reader.text_offset)
            records = self.reader.records
        else:
            records = self._map_values(pairs)
        self.finish()
        return records

    cdef Py_ssize_t _map_values(self, pairs) except -1:
        cdef Buffer text = Buffer()
        cdef Py_ssize_t records = 0
        for key, value in pairs:
            if isinstance(value, str):
                text.size = 0
                append_utf8(text, value)
                self.map_text(text.data, text.size, key if type(key) is int else records)
                records += 1
            else:
                self.split.reject(self.split.current_line(records + 1),
                                  f"expected text, found {type(value).__name__} {brief(value)}")
        return records

    cdef int map_text(self, const uint8_t* text, size_t size, int64_t offset) except -1:
        raise NotImplementedError

    cdef int finish(self) except -1:
        return 0


@cython.final
cdef class HeldRecords(Sink):
    """Keeps back what one input record gave, so that a bad record leaves nothing."""

    cdef Buffer packed

    def __cinit__(self):
        self.packed = Buffer()

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index
        cdef uint8_t* target
        for index in range(count):
            target = self.packed.reserve(MAX_HEADER_BYTES + record_bytes(&records[index]))
            self.packed.advance_to(pack_record(target, &records[index]))
        return 0

    cdef int release(self, Sink sink) except -1:
        cdef Record[BATCH_RECORDS] records
        cdef const uint8_t* cursor = self.packed.data
        cdef const uint8_t* end = cursor + self.packed.size
        cdef size_t count
        self.packed.size = 0
        while cursor < end:
            count = 0
            while cursor < end and count < BATCH_RECORDS:
                cursor = unpack_record(cursor, &records[count])
                count += 1
            sink.put(records, count)
        return 0


@cython.final
cdef class FunctionMapper(CompiledMapper):
    """Calls a Python function for each record; None is the identity."""

    cdef object function
    cdef bint takes_context

    def __init__(self, function=None, bint takes_context=False):
        self.function, self.takes_context = function, takes_context

    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1:
        self.split, self.context = split, context
        pairs = input_format.read(split)
        if self.function is None and hasattr(pairs, "pump"):
            return pairs.pump(context)
        if split.may_reject:
            return self.map_holding_back(pairs)
        cdef Py_ssize_t records = 0
        for pair in pairs:
            records += self.map_pair(pair, records + 1)
        return records

    cdef Py_ssize_t map_holding_back(self, pairs) except -1:
        cdef HeldRecords held = HeldRecords()
        cdef Py_ssize_t number = 0, records = 0
        cdef size_t kept
        self.context.batch.flush()
        self.context.batch.sink, self.context.held_named = held, []
        for pair in pairs:
            number += 1
            kept = held.packed.size
            if self.map_pair(pair, number):
                records += 1
                self.context.batch.flush()
                self.context.release_named()
            else:
                self.context.batch.flush()
                held.packed.size = kept
                self.context.held_named.clear()
            if held.packed.size >= 4096:
                held.release(self.context.tally)
        held.release(self.context.tally)
        self.context.batch.sink, self.context.held_named = self.context.tally, None
        return records

    cdef inline bint map_pair(self, pair, Py_ssize_t number) except -1:
        """False for a bad record that may be skipped."""
        if not isinstance(pair, tuple) or len(<tuple>pair) != 2:
            raise TypeError(f"an input format must give (key, value) tuples, not {brief(pair)}")
        key, value = <object>PyTuple_GET_ITEM(pair, 0), <object>PyTuple_GET_ITEM(pair, 1)
        try:
            if self.takes_context:
                self.context.emit_all(self.function(key, value, self.context))
            elif self.function is not None:
                self.context.emit_all(self.function(key, value))
            else:
                self.context.emit(key, value)
        except MemoryError:  # not the record's fault
            raise
        except Exception as error:
            self.context.raise_failure()
            self.split.reject(self.split.current_line(number),
                              f"the mapper failed on {brief(value)}\n{user_traceback(error)}")
            return False
        return True


def emit_result(Context context not None, result):
    """Write what a `setup` or `cleanup` gave back."""
    context.emit_all(result)
