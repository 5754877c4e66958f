from libc.stdint cimport int64_t, uint8_t

from fastmr._ext.base.recipe cimport Recipe
from fastmr._ext.task.context cimport Context
from fastmr._ext.text.lines cimport TextReader


# Each split gets a fresh instance, made with the same arguments.
cdef class CompiledMapper(Recipe):
    cdef Context context
    cdef object split

    # Map a whole split, and return how many input records it had, not counting rejected ones.
    cpdef Py_ssize_t map_split(self, split, input_format, Context context) except -1


# A mapper of text, which gets many lines at a time, already checked to be UTF-8. With another
# input format, or a custom delimiter, it gets each record's text by itself.
cdef class TextMapper(CompiledMapper):
    cdef bint words_only  # set this if offsets do not matter, and a long line may be cut at spaces
    cdef TextReader reader  # None for another input format

    # `text` is padded, and holds whole lines with their ends (the last may have none).
    # `offset` is where it starts in the file.
    cdef int map_text(self, const uint8_t* text, size_t size, int64_t offset) except -1
    # The split has no more text.
    cdef int finish(self) except -1
    cdef Py_ssize_t _map_values(self, pairs) except -1
