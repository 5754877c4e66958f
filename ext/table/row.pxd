from fastmr._ext.serial.keys cimport NONE_KEY, is_str_key
from fastmr._ext.serial.values cimport DICT
from fastmr._ext.shuffle.records cimport Record


cdef inline bint is_row(const Record* record) noexcept nogil:
    """A dict under the key None is a row; any other record has the columns `key` and `value`."""
    return record.value[0] == DICT and not is_str_key(record) and record.key[0] == NONE_KEY
