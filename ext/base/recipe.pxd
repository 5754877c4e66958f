cdef class Recipe:
    cdef tuple _arguments
    cdef dict _keywords
