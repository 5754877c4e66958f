"""Groups sorted records by key for a reducer, compiled or Python."""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.base.bits cimport unlikely
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.keys cimport decode_key
from fastmr._ext.shuffle.records cimport Sink, same_key, without_part
from fastmr._ext.task.context cimport CombinerContext
from fastmr._ext.task.groups cimport ValuesBuilder

cdef Py_ssize_t HEAVY_KEYS = 5


cdef class CompiledReducer(Recipe):
    """The base of compiled reducers."""

    # Whether a part must be reduced by one task, as some state is carried from key to key.
    sees_whole_part = False
    # Whether one key's records may go to several tasks, and even to several parts.
    may_divide_keys = False

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        raise NotImplementedError

    cdef int end_key(self, const Record* key) except -1:
        return 0

    cdef int end_batch(self) except -1:
        return 0

    cdef int finish(self) except -1:
        return 0


cdef class IdentityReducer(CompiledReducer):
    """Writes each value under its key."""

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        cdef size_t index
        for index in range(count):
            self.listed[self.count + index] = Record(key.key, records[index].value, key.key_size,
                                                     key.hint_size, records[index].value_size)
        self.count += count
        return 0

    cdef int end_batch(self) except -1:
        cdef size_t count = self.count
        self.count = 0
        return self.context.put(self.listed, count)


@cython.final
cdef class Grouper(Sink):
    """Finds where the key changes, and drives a reducer."""

    cdef CompiledReducer reducer
    cdef Record key
    cdef Buffer key_bytes  # the current key, once the batch that it came in is gone
    cdef readonly size_t groups, records
    cdef readonly list heaviest  # (records, compared bytes, hint) of the largest groups
    cdef size_t group_start, heavy_from

    def __cinit__(self, CompiledReducer reducer not None, Context context not None):
        self.reducer, self.key_bytes = reducer, Buffer()
        self.heaviest, self.heavy_from = [], 2
        reducer.context = context

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef CompiledReducer reducer = self.reducer
        cdef size_t index, start = 0, groups_before = self.groups
        for index in range(count):
            if self.groups:
                if same_key(&self.key, &records[index]):
                    continue
                if index > start:
                    reducer.add(&self.key, records + start, index - start)
                self.end_group(self.records + index)
            self.key, start = records[index], index
            self.groups += 1
        if count:
            reducer.add(&self.key, records + start, count - start)
        reducer.end_batch()
        if self.groups != groups_before:
            self.key_bytes.size = 0
            self.key_bytes.append(self.key.key, self.key.key_size + self.key.hint_size)
            self.key.key = self.key_bytes.data
        self.records += count
        return 0

    cdef inline int end_group(self, size_t end) except -1:
        if unlikely(end - self.group_start >= self.heavy_from):
            self.note_heavy(end - self.group_start)
        self.group_start = end
        return self.reducer.end_key(&self.key)

    cdef int note_heavy(self, size_t records) except -1:
        cdef const uint8_t* hint = self.key.key + self.key.key_size
        self.heaviest.append((records, self.key.key[:self.key.key_size], hint[:self.key.hint_size]))
        self.heaviest.sort(reverse=True)
        if len(self.heaviest) > HEAVY_KEYS:
            self.heavy_from = self.heaviest.pop()[0] + 1
        return 0

    cpdef close(self):
        if self.groups:
            self.end_group(self.records)
        self.reducer.finish()


cdef class FunctionReducer(CompiledReducer):
    """Calls a Python function for each key."""

    cdef object function
    cdef bint takes_context
    cdef ValuesBuilder values

    def __init__(self, function, bint takes_context):
        self.function, self.takes_context = function, takes_context

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        if self.values is None:
            self.values = ValuesBuilder(self.context.memory, self.context.scratch)
        return self.values.add(records, count)

    cdef int end_key(self, const Record* key) except -1:
        return self.call("reducer", decode_key(key))

    cdef int call(self, str role, object key) except -1:
        values = self.values.take()
        try:
            if self.takes_context:
                return self.context.emit_all(self.function(key, values, self.context))
            return self.context.emit_all(self.function(key, values))
        except Exception as error:
            self.context.raise_failure()
            raise user_code_failed(role, key, error) from None


@cython.final
cdef class FunctionCombiner(FunctionReducer):
    """The same, with a CombinerContext, on keys that still start with their part."""

    cdef int end_key(self, const Record* key) except -1:
        cdef CombinerContext context = self.context
        cdef Record bare = without_part(key, context.width)
        context.group, context.group_key = key, decode_key(&bare)
        try:
            return self.call("combiner", context.group_key)
        finally:
            context.group = NULL
