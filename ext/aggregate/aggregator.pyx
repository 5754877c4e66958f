"""The base of all aggregators."""


cdef class Aggregator(Recipe):
    """A compiled reducer that also combines on the map side."""

    def __cinit__(self):
        self.objects = []

    def __repr__(self):
        keywords = [f"{name}={value!r}" for name, value in self._keywords.items()]
        return f"{type(self).__name__}({', '.join([*map(repr, self._arguments), *keywords])})"

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        raise NotImplementedError

    cdef size_t add_easy(self, uint8_t** states, const Record* records, size_t count) noexcept:
        return 0

    cdef int save(self, const uint8_t* state, Buffer out) except -1:
        return self.finish(state, out)

    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1:
        while saved < end:
            saved = self.add(state, saved)
        return 0

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        raise NotImplementedError

    cdef int forget(self) except -1:
        if self.object_bytes:
            self.objects.clear()
            self.object_bytes = 0
        return 0

    cdef Py_ssize_t keep(self, object item, size_t size) except -1:
        self.objects.append(item)
        self.object_bytes += size + 8
        return len(self.objects) - 1
