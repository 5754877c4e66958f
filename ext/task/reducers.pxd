from fastmr._ext.base.recipe cimport Recipe
from fastmr._ext.shuffle.records cimport BATCH_RECORDS, Record
from fastmr._ext.task.context cimport Context


# Each task gets a fresh instance, made with the same arguments. `key` is the first record of
# the current group; only its key may be used.
cdef class CompiledReducer(Recipe):
    cdef Context context

    # Some of the key's records, in order. Called once or more for each key.
    cdef int add(self, const Record* key, const Record* records, size_t count) except -1
    cdef int end_key(self, const Record* key) except -1
    # The records and keys given so far are about to become invalid.
    cdef int end_batch(self) except -1
    # There are no more keys.
    cdef int finish(self) except -1


# Writes records without copying their bytes: it lists them, and hands them on at `end_batch`.
cdef class IdentityReducer(CompiledReducer):
    cdef Record[BATCH_RECORDS] listed
    cdef size_t count
