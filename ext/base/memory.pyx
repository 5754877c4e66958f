"""The two owners of raw memory: a buffer that grows, and an arena that does not."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free, realloc
from libc.string cimport memmove
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_READ, PROT_WRITE

from fastmr._ext.base.sanitizer cimport (
    SANITIZED, allocated_size, map_pages, poison, unmap_pages, unpoison
)
from fastmr._ext.base.system cimport prefer_huge_pages

# Below this size, rounding up to whole huge pages would waste much of a small budget.
cdef size_t HUGE_PAGES_FROM = 4 << 20


@cython.final
cdef class Buffer:
    """Padded bytes that grow at the end."""

    def __cinit__(self, size_t capacity=256):
        self.grow(capacity)

    def __dealloc__(self):
        free(self.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, False, flags)
        self._views += 1

    def __releasebuffer__(self, Py_buffer* view):
        self._views -= 1

    cdef int grow(self, size_t extra) except -1:
        if self._views:
            raise BufferError("a buffer cannot grow while a view of it is alive")
        if SANITIZED:
            return grow_exactly(self, self.size + extra)
        return reallocate(self, max(self.size + extra, 2 * self.capacity))

    cdef void drop(self, size_t count) noexcept:
        self.size -= count
        memmove(self.data, self.data + count, self.size)


cdef int reallocate(Buffer buffer, size_t capacity) except -1:
    cdef void* moved = realloc(buffer.data, capacity + PADDING)
    if moved == NULL:
        raise MemoryError(f"could not allocate {capacity} bytes")
    buffer.data, buffer.capacity = <uint8_t*>moved, capacity
    return 0


cdef int grow_exactly(Buffer buffer, size_t capacity) except -1:
    """The allocation still doubles, but what nobody has asked for is poisoned."""
    if capacity + PADDING > allocated_size(buffer.data):
        reallocate(buffer, max(capacity, 2 * buffer.capacity))
        poison(buffer.data + capacity + PADDING, buffer.capacity - capacity)
    elif capacity > buffer.capacity:
        unpoison(buffer.data + buffer.capacity + PADDING, capacity - buffer.capacity)
    buffer.capacity = capacity
    return 0


@cython.final
cdef class Arena:
    """A fixed stretch of zeroed, padded memory, on huge pages where the system has them."""

    def __cinit__(self, size_t capacity):
        cdef void* mapped = map_pages(capacity + PADDING, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
        if mapped == MAP_FAILED:
            raise MemoryError(f"could not reserve {capacity} bytes; lower the memory option")
        self.data, self.capacity = <uint8_t*>mapped, capacity
        if capacity >= HUGE_PAGES_FROM:
            prefer_huge_pages(mapped, capacity)

    def __dealloc__(self):
        if self.data != NULL:
            unmap_pages(self.data, self.capacity + PADDING)
