"""Part of a file, mapped into memory. Unlike `mmap.mmap`, it keeps no descriptor open."""

import os

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.errno cimport errno
from libc.stdint cimport uint8_t
from posix.mman cimport MAP_FAILED, MAP_SHARED, PROT_READ, PROT_WRITE

from fastmr._ext.base.sanitizer cimport map_pages, unmap_pages

cdef size_t PAGE = os.sysconf("SC_PAGE_SIZE")


@cython.final
cdef class Mapping:
    """A buffer of `size` bytes from `offset`. The file must not shrink while it lives."""

    cdef uint8_t* pages
    cdef size_t lead, size
    cdef bint writable

    def __cinit__(self, path, size_t offset, size_t size, bint writable=False):
        cdef int descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
        cdef void* mapped
        self.lead, self.size, self.writable = offset % PAGE, size, writable
        try:
            if os.fstat(descriptor).st_size < offset + size:
                raise OSError(f"{os.fspath(path)} is shorter than it was written")
            mapped = map_pages(self.lead + size, PROT_READ | (PROT_WRITE if writable else 0),
                               MAP_SHARED, descriptor, offset - self.lead)
            if mapped == MAP_FAILED:
                raise OSError(errno, os.strerror(errno), os.fspath(path))
            self.pages = <uint8_t*>mapped
        finally:
            os.close(descriptor)

    def __dealloc__(self):
        if self.pages != NULL:
            unmap_pages(self.pages, self.lead + self.size)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.pages + self.lead, self.size, not self.writable, flags)
