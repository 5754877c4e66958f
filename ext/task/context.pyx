"""What a mapper or reducer writes to."""

import operator

from fastmr._ext.serial.keys import dump_key
from fastmr._ext.serial.values import dump_value, load_value
from fastmr.counters import ENGINE_COUNTERS, MAX_COUNTERS
from fastmr.errors import JobError, brief

cimport cython
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE

from fastmr._ext.base.bits cimport likely
from fastmr._ext.serial.keys cimport encode_key
from fastmr._ext.serial.values cimport append_utf8, encode_value
from fastmr._ext.shuffle.records cimport compare_keys, record_bytes


cdef size_t FEW_RECORDS = 32  # these are gathered first, as a table is slow on short batches


@cython.final
cdef class Tally(Sink):
    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index, size = 0
        if self.failure is not None:
            raise self.failure
        for index in range(count):
            size += record_bytes(&records[index])
        self.records += count
        self.bytes += size
        try:
            return self.sink.put(records, count)
        except BaseException as error:
            self.failure = error
            raise


cdef inline bint is_pair(object item) noexcept:
    return isinstance(item, tuple) and PyTuple_GET_SIZE(item) == 2


cdef class Context(Sink):
    """A task's output, counters and settings."""

    def __init__(self, Sink sink not None, conf, dict counters not None, size_t memory,
                 str scratch):
        self.tally = Tally()
        self.tally.sink = sink
        self.batch, self.named = Batch(self.tally), {}
        self.conf, self.counters, self.memory, self.scratch = conf, counters, memory, scratch

    @property
    def records_written(self):
        return self.tally.records

    @property
    def bytes_written(self):
        return self.tally.bytes

    def write(self, key, value):
        """Write one record. It is serialized at once, so the objects may be reused."""
        self.emit(key, value)

    def write_many(self, keys, values):
        """Write a record for each key of an array or list, with as many values or one for all."""
        from fastmr._ext.task.columns import write_many
        write_many(self, keys, values)

    def write_to(self, name, key, value):
        """Write one record to a named output, beside the job's parts."""
        cdef Context target = self.named_context(name)
        if self.held_named is None:
            target.emit(key, value)
        else:
            dump_key(key)  # a bad key is the fault of this record
            self.held_named.append((target, dump_value((key, value))))

    cdef Context named_context(self, name):
        if name not in self.named:
            if self.open_named is None:
                raise JobError("only a mapper or a reducer can write to a named output")
            self.named[name] = Context(self.open_named(name), self.conf, self.counters, 0,
                                       self.scratch)
        return self.named[name]

    cdef int release_named(self) except -1:
        for target, pair in self.held_named:
            target.write(*load_value(pair))
        self.held_named.clear()
        return 0

    cpdef count(self, str name, n=1):
        """Add to one of the job's own counters."""
        if name not in self.counters:
            if name is None or name in ENGINE_COUNTERS:
                raise ValueError(f"{name} cannot name a counter of the job's own")
            if len(self.counters) >= MAX_COUNTERS:
                raise ValueError(f"a job may have at most {MAX_COUNTERS:,} counters")
        self.counters[name] = self.counters.get(name, 0) + operator.index(n)

    cdef int put(self, const Record* records, size_t count) except -1:
        cdef size_t index
        if count >= FEW_RECORDS:
            self.batch.flush()
            return self.tally.put(records, count)
        for index in range(count):
            self.batch.copy_key(&records[index])
            self.batch.copy_value(&records[index])
        return 0

    cdef int emit(self, object key, object value) except -1:
        cdef Batch batch = self.batch
        batch.bytes.size = batch.finished  # drops what a write that failed left behind
        batch.end_key(append_utf8(batch.bytes, key) if type(key) is str
                      else encode_key(batch.bytes, key))
        encode_value(batch.bytes, value)
        return batch.end_record()

    cdef int emit_all(self, object result) except -1:
        if result is None:
            return 0
        if is_pair(result):
            if is_pair(result[0]) and is_pair(result[1]):
                raise TypeError(f"{brief(result)} could be one pair or two: return a list of pairs")
            return self.emit(result[0], result[1])
        if isinstance(result, (str, bytes, dict, int, float)):
            raise not_a_pair(result)
        for pair in result:
            if not likely(is_pair(pair)):
                raise not_a_pair(pair)
            self.emit(<object>PyTuple_GET_ITEM(pair, 0), <object>PyTuple_GET_ITEM(pair, 1))
        return 0

    cdef int raise_failure(self) except -1:
        if self.tally.failure is not None:
            raise self.tally.failure
        for target in self.named.values():
            (<Context>target).raise_failure()
        return 0

    cpdef close(self):
        self.raise_failure()
        self.batch.flush()
        for target in self.named.values():
            target.close()


cdef object not_a_pair(item):
    return TypeError(f"expected a (key, value) tuple, found {type(item).__name__} {brief(item)}")


@cython.final
cdef class CombinerContext(Context):
    """A combiner's output. `width` is the size of the part before each key."""

    def __init__(self, Sink sink, conf, dict counters, size_t memory, str scratch, size_t width):
        super().__init__(sink, conf, counters, memory, scratch)
        self.width, self.encoded = width, Buffer()

    cdef int emit(self, object key, object value) except -1:
        if self.group == NULL or key is not self.group_key:
            self.check_key(key)
        self.batch.bytes.size = self.batch.finished
        self.batch.copy_key(self.group)
        encode_value(self.batch.bytes, value)
        return self.batch.end_record()

    cdef int check_key(self, object key) except -1:
        if self.group == NULL:
            raise JobError("a combiner may write only in reduce(), under the key it was given")
        self.encoded.size = 0
        cdef size_t hint_size = encode_key(self.encoded, key)
        if compare_keys(self.encoded.data, self.encoded.size - hint_size,
                        self.group.key + self.width, self.group.key_size - self.width):
            raise JobError(
                f"a combiner may not change the key, but wrote {brief(key)} "
                f"for {brief(self.group_key)}; do that in the mapper or the reducer"
            )
        return 0
