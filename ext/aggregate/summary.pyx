"""Several aggregators over the same values."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t

from fastmr._ext.aggregate.aggregator cimport Aggregator
from fastmr._ext.base.bits cimport load32, store32
from fastmr._ext.base.memory cimport Buffer
from fastmr._ext.serial.values cimport TUPLE, append_head


cdef inline size_t room_for(Aggregator part) noexcept:
    return part.state_size + 7 & ~<size_t>7


@cython.final
cdef class Summary(Aggregator):
    """A tuple of each aggregator's result. Their states lie side by side."""

    cdef tuple parts

    def __init__(self, *parts):
        self.parts = tuple([(<Aggregator?>part).fresh() for part in parts])
        self.state_size = sum([room_for(part) for part in self.parts])

    cdef const uint8_t* add(self, uint8_t* state, const uint8_t* value) except NULL:
        cdef const uint8_t* end = value
        self.object_bytes = 0
        for part in self.parts:
            end = max(end, (<Aggregator>part).add(state, value))  # Count does not find the end
            state += room_for(<Aggregator>part)
            self.object_bytes += (<Aggregator>part).object_bytes
        return end

    cdef int save(self, const uint8_t* state, Buffer out) except -1:
        cdef Aggregator part
        cdef size_t start
        for part in self.parts:
            out.advance_to(out.reserve(sizeof(uint32_t)) + sizeof(uint32_t))
            start = out.size
            part.save(state, out)
            store32(out.data + start - sizeof(uint32_t), out.size - start)
            state += room_for(part)
        return 0

    cdef int merge(self, uint8_t* state, const uint8_t* saved, const uint8_t* end) except -1:
        cdef Aggregator part
        for part in self.parts:
            end = saved + sizeof(uint32_t) + load32(saved)
            part.merge(state, saved + sizeof(uint32_t), end)
            state, saved = state + room_for(part), end
        return 0

    cdef int finish(self, const uint8_t* state, Buffer out) except -1:
        cdef Aggregator part
        append_head(out, TUPLE, len(self.parts))
        for part in self.parts:
            part.finish(state, out)
            state += room_for(part)
        return 0

    cdef int forget(self) except -1:
        cdef Aggregator part
        for part in self.parts:
            part.forget()
        self.object_bytes = 0
        return 0
