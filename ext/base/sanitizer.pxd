# AddressSanitizer sees neither a mapping's ends nor a Buffer's spare room, unless it is told.
from libc.stdint cimport uint8_t
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, PROT_NONE, mmap, munmap
from posix.types cimport off_t

from fastmr._ext.base.memory cimport PADDING, Buffer


cdef extern from "base/sanitizer.h" nogil:
    const bint SANITIZED "FM_SANITIZED"
    void poison "fm_poison"(const void* start, size_t size)
    void unpoison "fm_unpoison"(const void* start, size_t size)
    size_t allocated_size "fm_allocated_size"(void* start)


cdef enum:
    GUARD_BYTES = 64 << 10  # a multiple of any page size


cdef inline void* map_pages(size_t size, int protection, int flags, int descriptor,
                            off_t offset) noexcept nogil:
    """As mmap. When sanitized, there are guards right before and after the `size` bytes."""
    if not SANITIZED:
        return mmap(NULL, size, protection, flags, descriptor, offset)
    cdef void* guarded = mmap(NULL, size + 2 * GUARD_BYTES, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    if guarded == MAP_FAILED:
        return guarded
    cdef void* mapped = mmap(<uint8_t*>guarded + GUARD_BYTES, size, protection, flags | MAP_FIXED,
                             descriptor, offset)
    if mapped != MAP_FAILED:
        poison(<uint8_t*>mapped + size, GUARD_BYTES)  # for the rest of the last page
    return mapped


cdef inline void unmap_pages(const void* start, size_t size) noexcept nogil:
    cdef size_t guard = GUARD_BYTES if SANITIZED else 0
    unpoison(<uint8_t*>start + size, guard)
    munmap(<uint8_t*>start - guard, size + 2 * guard)


cdef inline void poison_unused(Buffer buffer) noexcept:
    """When sanitized, take back the room that was reserved and then not filled."""
    if SANITIZED:
        poison(buffer.data + buffer.size + PADDING, buffer.capacity - buffer.size)
        buffer.capacity = buffer.size
