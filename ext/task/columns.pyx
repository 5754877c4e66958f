"""Columns that encode their items as keys and values, with no Python object for each."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.even cimport put_even_int
from fastmr._ext.serial.keys cimport (
    END, MAX_INT_KEY_BYTES, NESTED_STR, TUPLE_KEY, append_escaped, encode_key, encode_nested_key,
    put_int_key
)
from fastmr._ext.serial.values cimport (
    DICT, MAX_NUMBER_BYTES, NONE, STR, TUPLE, append_float, append_head, append_int,
    append_sized, decode_value, encode_value, put_float
)
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, MAX_RECORD_BYTES, Record
from fastmr._ext.task.context cimport Context
from fastmr._ext.text.scan cimport scanner


def write_many(Context context not None, keys, values):
    """Write a record for each key. `values` has as many items, or is one value for all."""
    from fastmr._ext.task.column_pieces import aligned_pieces, as_arrow, is_arrow
    # Where the batch goes to another sink, what is written may yet be taken back.
    if keys is None and context.batch.sink is context.tally and is_arrow(values):
        values = as_arrow(values)
        takes_rows = getattr(context.tally.sink, "takes_rows", None)
        if takes_rows and takes_rows(values):
            return write_rows(context, values)
    for key_column, value_column, count in aligned_pieces(keys, values):
        write_columns(context, key_column, value_column, count)


cdef object write_rows(Context context, rows):
    """Hands an Arrow table as it is to an output of columns."""
    context.raise_failure()
    context.batch.flush()
    try:
        context.tally.bytes += context.tally.sink.write_rows(rows)
    except BaseException as error:
        context.tally.failure = error
        raise
    context.tally.records += len(rows)


cdef int write_columns(Context context, Column keys, Column values, size_t count) except -1:
    cdef Record[BATCH_RECORDS] records
    cdef Buffer key_bytes = Buffer(), value_bytes = Buffer()
    cdef size_t index, taken, start = 0
    cdef bint is_plain = type(context) is Context  # a combiner's has each key to check
    context.batch.flush()
    while start < count:
        taken = min(count - start, <size_t>BATCH_RECORDS)
        key_bytes.size = value_bytes.size = 0
        if is_plain:
            keys.set_keys(records, start, taken, key_bytes)
            values.set_values(records, start, taken, value_bytes)
        if is_plain and keys.borrowed + key_bytes.size + value_bytes.size <= MAX_RECORD_BYTES:
            context.batch.sink.put(records, taken)
        else:
            for index in range(start, start + taken):
                context.emit(keys.item(index), values.item(index))
        start += taken
    return 0


cdef class Column:
    """A subclass defines `append_value`, and may speed up the rest."""

    cdef size_t borrowed  # bytes of its own that `set_keys` may point into

    cdef int append_value(self, Buffer out, size_t row) except -1:
        raise NotImplementedError

    cdef object item(self, size_t row):
        cdef Buffer encoded = Buffer()
        self.append_value(encoded, row)
        cdef const uint8_t* cursor = encoded.data
        return decode_value(&cursor)

    cdef Py_ssize_t append_key(self, Buffer out, size_t row) except -1:
        """As encode_key."""
        return encode_key(out, self.item(row))

    cdef bint append_nested_key(self, Buffer out, size_t row) except -1:
        """As encode_nested_key."""
        return encode_nested_key(out, self.item(row), 1)

    cdef int set_keys(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        """Point the records at these rows' keys. `out` is empty, and is theirs to live in."""
        cdef size_t index, before
        for index in range(count):
            before = out.size
            records[index].hint_size = self.append_key(out, start + index)
            records[index].key_size = out.size - before - records[index].hint_size
        cdef const uint8_t* key = out.data
        for index in range(count):
            records[index].key = key
            key += records[index].key_size + records[index].hint_size
        return 0

    cdef int set_values(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef size_t index, before
        for index in range(count):
            before = out.size
            self.append_value(out, start + index)
            records[index].value_size = out.size - before
        cdef const uint8_t* value = out.data
        for index in range(count):
            records[index].value = value
            value += records[index].value_size
        return 0


@cython.final
cdef class Objects(Column):
    cdef list items

    def __cinit__(self, list items not None):
        self.items = items

    cdef object item(self, size_t row):
        return self.items[row]

    cdef int append_value(self, Buffer out, size_t row) except -1:
        return encode_value(out, self.items[row])


@cython.final
cdef class Constant(Column):
    cdef object value
    cdef Buffer encoded

    def __cinit__(self, value):
        self.value, self.encoded = value, Buffer()
        encode_value(self.encoded, value)

    cdef object item(self, size_t row):
        return self.value

    cdef int append_value(self, Buffer out, size_t row) except -1:
        return out.append(self.encoded.data, self.encoded.size)

    cdef int set_values(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef size_t index
        self.append_value(out, start)
        for index in range(count):
            records[index].value, records[index].value_size = out.data, out.size
        return 0


cdef class Viewing(Column):
    """Holds a view of a contiguous buffer, which has an item for each row that is asked for."""

    cdef Py_buffer view

    def __cinit__(self, buffer, *_):
        PyObject_GetBuffer(buffer, &self.view, PyBUF_C_CONTIGUOUS)

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


@cython.final
cdef class Integers(Viewing):
    """Of int64."""

    cdef object item(self, size_t row):
        return (<int64_t*>self.view.buf)[row]

    cdef int append_value(self, Buffer out, size_t row) except -1:
        return append_int(out, (<int64_t*>self.view.buf)[row])

    cdef bint append_nested_key(self, Buffer out, size_t row) except -1:
        out.advance_to(put_int_key(out.reserve(MAX_INT_KEY_BYTES), (<int64_t*>self.view.buf)[row]))
        return False

    cdef Py_ssize_t append_key(self, Buffer out, size_t row) except -1:
        return self.append_nested_key(out, row)

    cdef int set_keys(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef const int64_t* numbers = <int64_t*>self.view.buf + start
        cdef uint8_t* key = out.reserve(count * MAX_INT_KEY_BYTES)
        cdef size_t index
        for index in range(count):
            records[index].key, records[index].hint_size = key, 0
            records[index].key_size = put_int_key(key, numbers[index]) - key
            key += MAX_INT_KEY_BYTES
        return 0

    cdef int set_values(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef const int64_t* numbers = <int64_t*>self.view.buf + start
        cdef uint8_t* value = out.reserve(count * MAX_NUMBER_BYTES)
        cdef size_t index
        for index in range(count):
            records[index].value = value
            records[index].value_size = put_even_int(value, numbers[index]) - value
            value += MAX_NUMBER_BYTES
        return 0


@cython.final
cdef class Floats(Viewing):
    """Of float64."""

    cdef object item(self, size_t row):
        return (<double*>self.view.buf)[row]

    cdef int append_value(self, Buffer out, size_t row) except -1:
        return append_float(out, (<double*>self.view.buf)[row])

    cdef int set_values(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef const double* numbers = <double*>self.view.buf + start
        cdef uint8_t* value = out.reserve(count * MAX_NUMBER_BYTES)
        cdef size_t index
        for index in range(count):
            records[index].value = value
            records[index].value_size = put_float(value, numbers[index]) - value
            value += MAX_NUMBER_BYTES
        return 0


@cython.final
cdef class Strings(Viewing):
    """Of ascending int64 offsets from 0, one more than there are rows, into UTF-8."""

    cdef Buffer text  # a copy, as keys must lie in padded memory

    def __init__(self, offsets, text):
        cdef Viewing source = Viewing(text)
        self.text, self.borrowed = Buffer(source.view.len), source.view.len
        self.text.append(source.view.buf, source.view.len)
        if not (scanner().is_ascii(self.text.data, self.text.size)
                or scanner().is_utf8(self.text.data, self.text.size)):
            raise ValueError("a column of strings is not valid UTF-8")

    cdef inline const uint8_t* string(self, size_t row, uint32_t* size) noexcept:
        cdef const int64_t* offsets = <int64_t*>self.view.buf + row
        size[0] = offsets[1] - offsets[0]
        return self.text.data + offsets[0]

    cdef int append_value(self, Buffer out, size_t row) except -1:
        cdef uint32_t size
        cdef const uint8_t* text = self.string(row, &size)
        return append_sized(out, STR, text, size)

    cdef Py_ssize_t append_key(self, Buffer out, size_t row) except -1:
        cdef uint32_t size
        cdef const uint8_t* text = self.string(row, &size)
        return out.append(text, size)

    cdef bint append_nested_key(self, Buffer out, size_t row) except -1:
        cdef uint32_t size
        cdef const uint8_t* text = self.string(row, &size)
        out.append_byte(NESTED_STR)
        return append_escaped(out, text, size)

    cdef int set_keys(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        cdef size_t index
        for index in range(count):
            records[index].key = self.string(start + index, &records[index].key_size)
            records[index].hint_size = 0
        return 0


@cython.final
cdef class Picked(Viewing):
    """Of int32 rows of another column; -1 is None. It serves both dictionaries and nulls."""

    cdef Column source
    cdef Strings strings  # the source, if it is such and no row is -1

    def __init__(self, rows, Column source not None, bint has_nulls):
        self.source, self.borrowed = source, source.borrowed
        self.strings = source if isinstance(source, Strings) and not has_nulls else None

    cdef inline int32_t pick(self, size_t row) noexcept:
        return (<int32_t*>self.view.buf)[row]

    cdef object item(self, size_t row):
        return None if self.pick(row) < 0 else self.source.item(self.pick(row))

    cdef int append_value(self, Buffer out, size_t row) except -1:
        if self.pick(row) < 0:
            return out.append_byte(NONE)
        return self.source.append_value(out, self.pick(row))

    cdef Py_ssize_t append_key(self, Buffer out, size_t row) except -1:
        if self.pick(row) < 0:
            return encode_key(out, None)
        return self.source.append_key(out, self.pick(row))

    cdef bint append_nested_key(self, Buffer out, size_t row) except -1:
        if self.pick(row) < 0:
            return encode_nested_key(out, None, 1)
        return self.source.append_nested_key(out, self.pick(row))

    cdef int set_keys(self, Record* records, size_t start, size_t count, Buffer out) except -1:
        if self.strings is None:
            return Column.set_keys(self, records, start, count, out)
        cdef size_t index
        for index in range(count):
            records[index].key = self.strings.string(self.pick(start + index),
                                                     &records[index].key_size)
            records[index].hint_size = 0
        return 0


@cython.final
cdef class Tuples(Column):
    cdef list parts

    def __cinit__(self, list parts not None):
        self.parts = [<Column?>part for part in parts]

    cdef object item(self, size_t row):
        return tuple([(<Column>part).item(row) for part in self.parts])

    cdef int append_value(self, Buffer out, size_t row) except -1:
        append_head(out, TUPLE, len(self.parts))
        for part in self.parts:
            (<Column>part).append_value(out, row)
        return 0

    cdef bint append_nested_key(self, Buffer out, size_t row) except -1:
        cdef bint needs_hint = False
        out.append_byte(TUPLE_KEY)
        for part in self.parts:
            needs_hint |= (<Column>part).append_nested_key(out, row)
        out.append_byte(END)
        return needs_hint

    cdef Py_ssize_t append_key(self, Buffer out, size_t row) except -1:
        if not self.append_nested_key(out, row):
            return 0
        cdef size_t start = out.size
        self.append_value(out, row)
        return out.size - start


@cython.final
cdef class Dicts(Column):
    cdef list parts  # each name as a Constant, and then its column

    def __cinit__(self, dict columns not None):
        self.parts = [<Column?>part for name in columns for part in (Constant(name), columns[name])]

    cdef int append_value(self, Buffer out, size_t row) except -1:
        append_head(out, DICT, len(self.parts) // 2)
        for part in self.parts:
            (<Column>part).append_value(out, row)
        return 0
