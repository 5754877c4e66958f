"""Turns encoded values into the buffers of Arrow arrays, with no Python object for each."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from fastmr._ext.base.bits cimport likely, read_varint
from fastmr._ext.serial.values cimport (
    BIG_INT, BYTES, DICT, FALSE_VALUE, FLOAT, LIST, TRUE_VALUE, TUPLE, decode_value, encode_value,
    is_int, take_float, take_int, take_sized
)
from fastmr._ext.shuffle.records cimport shared_size
from fastmr._ext.text.scan cimport scanner


cdef enum:
    MAX_COLUMNS = 10_000

cdef int64_t MAX_EXACT = 1LL << 53  # of integers as floats
cdef dict KINDS = {
    FALSE_VALUE: bool, TRUE_VALUE: bool, INT: int, FLOAT: float, TUPLE: tuple, LIST: list,
    DICT: dict, STR: str, BYTES: bytes,
}


cdef inline const uint8_t* value_end(const uint8_t* value) noexcept nogil:
    cdef size_t size, due = 1
    cdef uint8_t tag
    while due:
        tag, due = value[0], due - 1
        if tag >= STR:
            take_sized(&value, &size)
            continue
        value += 9 if tag == FLOAT else 1
        if tag == INT:
            read_varint(&value)
        elif tag >= TUPLE:
            due += read_varint(&value) << (tag == DICT)
    return value


cdef inline size_t take_count(const uint8_t** cursor) noexcept nogil:
    """Of a container's items. None has none."""
    cursor[0] += 1
    return 0 if (cursor[0] - 1)[0] == NONE else read_varint(cursor)


cdef Buffer zeros(size_t size):
    cdef Buffer buffer = Buffer(size)
    memset(buffer.data, 0, size)
    buffer.size = size
    return buffer


@cython.final
cdef class Cells:
    """A method that gives buffers requires that each cell is None or of the kinds that it names."""

    def __cinit__(self, values=()):
        self.encoded = Buffer()
        for value in values:
            self.add_object(value)

    def __len__(self):
        return self.count

    def __iter__(self):
        cdef const uint8_t* cursor = self.encoded.data
        return iter([decode_value(&cursor) for _ in range(self.count)])

    @property
    def kinds(self):
        """The types of the values other than None; `object` stands for all the rarer ones."""
        kinds = {kind for tag, kind in KINDS.items() if self.tags & tag_bit(tag)}
        return kinds | {object} if self.tags >= tag_bit(BIG_INT) else kinds

    cdef int add(self, const uint8_t** cursor) except -1:
        cdef const uint8_t* value = cursor[0]
        cursor[0] = value_end(value)
        cdef size_t size = cursor[0] - value
        self.tags |= tag_bit(value[0])
        self.encoded.advance_to(copy_padded(self.encoded.reserve(size), value, size))
        self.count += 1
        return 0

    cdef int add_object(self, object value) except -1:
        cdef size_t start = self.encoded.size
        encode_value(self.encoded, value)
        self.tags |= tag_bit(self.encoded.data[start])
        self.count += 1
        return 0

    cdef int pad(self, size_t count) except -1:
        cdef size_t missing = count - self.count
        if missing:
            memset(self.encoded.reserve(missing), NONE, missing)
            self.encoded.size += missing
            self.tags |= tag_bit(NONE)
            self.count = count
        return 0

    def validity(self):
        """A bit for each cell that is not None; None if that is all of them."""
        return bits_unless(self, NONE) if self.tags & tag_bit(NONE) else None

    def bools(self):
        return bits_unless(self, FALSE_VALUE)

    def ints(self):
        cdef Buffer out = zeros(self.count * sizeof(int64_t))
        cdef const uint8_t* cursor = self.encoded.data
        cdef size_t row
        for row in range(self.count):
            if likely(cursor[0] != NONE):
                (<int64_t*>out.data)[row] = take_int(&cursor)
            else:
                cursor += 1
        return out

    def floats(self):
        """Of floats and ints."""
        cdef Buffer out = zeros(self.count * sizeof(double))
        cdef const uint8_t* cursor = self.encoded.data
        cdef int64_t whole
        cdef size_t row
        for row in range(self.count):
            if likely(cursor[0] == FLOAT):
                (<double*>out.data)[row] = take_float(&cursor)
            elif is_int(cursor):
                whole = take_int(&cursor)
                if not -MAX_EXACT <= whole <= MAX_EXACT:
                    raise ValueError(f"a float cannot hold {whole}")
                (<double*>out.data)[row] = whole
            else:
                cursor += 1
        return out

    def strings(self):
        """(int32 offsets, data), of str or of bytes."""
        cdef Buffer offsets = zeros((self.count + 1) * sizeof(int32_t))
        cdef Buffer data = Buffer(self.encoded.size)
        cdef const uint8_t* cursor = self.encoded.data
        cdef const uint8_t* text
        cdef uint8_t* end = data.data
        cdef size_t row, size
        for row in range(self.count):
            if likely(cursor[0] != NONE):
                text = take_sized(&cursor, &size)
                end = copy_padded(end, text, size)
            else:
                cursor += 1
            (<int32_t*>offsets.data)[row + 1] = end - data.data
        data.advance_to(end)
        if self.tags & tag_bit(STR) and not scanner().is_utf8(data.data, data.size):
            raise ValueError("a string has a surrogate, which UTF-8 cannot hold")
        return offsets, data

    def items(self):
        """(int32 offsets, the Cells of all items), of lists and tuples."""
        cdef Buffer offsets = zeros((self.count + 1) * sizeof(int32_t))
        cdef const uint8_t* cursor = self.encoded.data
        cdef Cells items = Cells()
        cdef size_t row
        for row in range(self.count):
            for _ in range(take_count(&cursor)):
                items.add(&cursor)
            (<int32_t*>offsets.data)[row + 1] = items.count
        return offsets, items

    def places(self):
        """The Cells of the first items, of the second items and so on, of tuples."""
        cdef const uint8_t* cursor = self.encoded.data
        cdef list columns = []
        cdef Cells column
        cdef size_t row, place
        for row in range(self.count):
            for place in range(take_count(&cursor)):
                column = columns[place] if place < <size_t>len(columns) else new_column(columns)
                column.pad(row)
                column.add(&cursor)
        for column in columns:
            column.pad(self.count)
        return columns

    def members(self):
        """The Cells for each name, of dicts."""
        cdef const uint8_t* cursor = self.encoded.data
        cdef NamedCells members = NamedCells()
        for _ in range(self.count):
            members.add_dict(&cursor)
        return members.by_name()


cdef Buffer bits_unless(Cells cells, uint8_t tag):
    cdef Buffer bits = zeros((cells.count + 7) // 8)
    cdef const uint8_t* cursor = cells.encoded.data
    cdef size_t row
    for row in range(cells.count):
        bits.data[row >> 3] |= (cursor[0] != tag) << (row & 7)
        cursor = value_end(cursor)
    return bits


cdef Cells new_column(list columns):
    if len(columns) == MAX_COLUMNS:
        raise ValueError(f"there are over {MAX_COLUMNS:,} columns")
    columns.append(column := Cells())
    return column


@cython.final
cdef class NamedCells:
    def __cinit__(self):
        self.names, self.columns, self.places = [], [], {}

    cdef Cells column(self, const uint8_t** cursor, size_t guess):
        cdef const uint8_t* name = cursor[0]
        cursor[0] = value_end(name)
        cdef size_t size = cursor[0] - name
        if not likely(guess < <size_t>len(self.names) and (<Buffer>self.names[guess]).size == size
                      and shared_size((<Buffer>self.names[guess]).data, name, size) == size):
            guess = self.places.setdefault(name[:size], len(self.names))
            if guess == <size_t>len(self.names):
                new_column(self.columns)
                self.names.append(Buffer(size))
                (<Buffer>self.names[guess]).append(name, size)
        if (<Cells>self.columns[guess]).count > self.rows:  # as with two NaNs in one dict
            raise ValueError("two columns have the same name")
        (<Cells>self.columns[guess]).pad(self.rows)
        return <Cells>self.columns[guess]

    cdef int add_dict(self, const uint8_t** cursor) except -1:
        cdef size_t place
        cdef Cells column
        for place in range(take_count(cursor)):
            column = self.column(cursor, place)
            column.add(cursor)
        self.rows += 1
        return 0

    cdef dict by_name(self):
        cdef const uint8_t* cursor
        cdef dict columns = {}
        for name, column in zip(self.names, self.columns):
            cursor = (<Buffer>name).data
            (<Cells>column).pad(self.rows)
            if columns.setdefault(text := str(decode_value(&cursor)), column) is not column:
                raise ValueError(f"two columns have the name {text!r}")
        return columns
