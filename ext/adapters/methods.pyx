"""Calls an mrjob job's mapper, combiner and reducer methods."""

from fastmr.errors import user_code_failed

cimport cython
from libc.stdint cimport uint8_t

from fastmr._ext.adapters.codecs cimport Codec
from fastmr._ext.adapters.text_records cimport Text, key_text
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport PyUnicode_IS_COMPACT_ASCII, decode_value, encode_value
from fastmr._ext.shuffle.records cimport Record
from fastmr._ext.task.groups cimport ValuesBuilder
from fastmr._ext.task.reducers cimport CompiledReducer


@cython.final
cdef class MethodMapper:
    """A job's mapper as two of the engine's: for lines of input, and for an earlier step's."""

    cdef object method
    cdef Codec reader, writer

    def __cinit__(self, method, Codec reader not None, Codec writer not None):
        self.method, self.reader, self.writer = method, reader, writer

    def map_text(self, offset, str line not None, context):
        """For the default protocol, which gives ASCII back as it is."""
        if not PyUnicode_IS_COMPACT_ASCII(line):
            return self.map_line(offset, line, context)
        self.writer.put_all(context, self.method(None, line))

    def map_line(self, offset, str line not None, context):
        key, value = self.reader.read(line.encode("utf-8", "surrogateescape"))
        self.writer.put_all(context, self.method(key, value))

    def map_record(self, bytes text not None, stored, context):
        key, value = self.reader.pair(text, stored)
        self.writer.put_all(context, self.method(key, value))


cdef class MethodReducer(CompiledReducer):
    """`start(context)` gives the Task (fastmr/hadoop/mrjob/tasks.py) whose method is called."""

    cdef object start, task, method
    cdef readonly bint sees_whole_part
    cdef Codec reader, writer
    cdef ValuesBuilder values

    def __init__(self, start, bint sees_whole_part):
        self.start, self.sees_whole_part = start, sees_whole_part

    cdef inline int ensure_started(self) except -1:
        if self.task is None:
            self.task = self.start(self.context)
            self.method = self.task.method
            self.reader, self.writer = self.task.reader, self.task.writer
            self.values = ValuesBuilder(self.context.memory, self.context.scratch)
        return 0

    cdef int add(self, const Record* key, const Record* records, size_t count) except -1:
        self.ensure_started()
        return self.values.add(records, count)

    cdef int end_key(self, const Record* first) except -1:
        try:
            key, values = self.reader.group(first, self.values.take())
        except Exception as error:
            raise user_code_failed("protocol", key_bytes(first), error) from None
        return self.call(key, values)

    cdef int call(self, object key, object values) except -1:
        try:
            self.writer.put_all(self.context, self.method(key, values))
        except Exception as error:
            self.context.raise_failure()
            raise user_code_failed(self.task.role, key, error) from None
        return 0

    cdef int finish(self) except -1:
        self.ensure_started()
        self.task.finish()
        return 0


cdef bytes key_bytes(const Record* record):
    cdef Text text = key_text(record)
    return text.data[:text.size]


@cython.final
cdef class RegroupingReducer(MethodReducer):
    """For a protocol that is not keyed: a group is a run of lines that read as equal keys."""

    cdef list current  # holds the key of the open group, if there is one
    cdef Buffer encoded

    def __cinit__(self):
        self.current, self.encoded = [], Buffer()

    cdef int add(self, const Record* first, const Record* records, size_t count) except -1:
        cdef const uint8_t* cursor
        cdef size_t index
        self.ensure_started()
        text = key_bytes(first)
        for index in range(count):
            cursor = records[index].value
            self.add_line(text, decode_value(&cursor))
        return 0

    cdef int add_line(self, bytes text, object stored) except -1:
        try:
            key, _ = self.reader.pair(text, stored)
        except Exception as error:
            raise user_code_failed("protocol", text, error) from None
        if self.current != [key]:
            self.end_group()
            self.current.append(key)
        self.encoded.size = 0
        encode_value(self.encoded, (text, stored))
        cdef Record line = Record(NULL, self.encoded.data, 0, 0, self.encoded.size)
        return self.values.add(&line, 1)

    cdef int end_group(self) except -1:
        if not self.current:
            return 0
        lines = self.values.take()
        values = (self.reader.pair(text, stored)[1] for text, stored in lines)
        return self.call(self.current.pop(), values)

    cdef int end_key(self, const Record* first) except -1:
        return 0

    cdef int finish(self) except -1:
        self.end_group()
        return MethodReducer.finish(self)
