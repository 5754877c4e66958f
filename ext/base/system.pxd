cdef extern from "base/system.h" nogil:
    void prefer_huge_pages "fm_prefer_huge_pages"(void* start, size_t size)
