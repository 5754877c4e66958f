cimport cython

from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.shuffle.records cimport Batch, Record, Sink


# Counts what a task writes, and remembers a failure further down: that may surface inside the
# user's own try block, but must still fail the task.
@cython.final
cdef class Tally(Sink):
    cdef Sink sink
    cdef size_t records, bytes
    cdef object failure


# Compiled code hands over records with `put`, or builds them in `batch`.
cdef class Context(Sink):
    cdef Batch batch
    cdef Tally tally
    cdef dict counters
    cdef readonly object conf
    cdef public object path
    cdef readonly size_t memory  # bytes that the mapper or reducer may hold
    cdef readonly str scratch  # a folder for what does not fit
    cdef public object task
    cdef public object open_named  # name -> the Sink of that named output
    cdef dict named  # name -> its Context
    cdef list held_named  # unless None, named writes wait here, encoded

    cdef int emit(self, object key, object value) except -1
    # Write what a user's function gave back: None, a pair, or an iterable of pairs.
    cdef int emit_all(self, object result) except -1
    cdef Context named_context(self, name)
    cdef int release_named(self) except -1
    cdef int raise_failure(self) except -1
    cpdef count(self, str name, n=*)


# Holds a combiner to the key that it was given.
@cython.final
cdef class CombinerContext(Context):
    cdef const Record* group  # borrowed; NULL between groups
    cdef object group_key
    cdef size_t width  # of the part before the group's key
    cdef Buffer encoded
    cdef int check_key(self, object key) except -1
