"""Chooses the number kernel for this CPU."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from fastmr._ext.base.system import load_simd

cdef ShortParser chosen = <ShortParser>PyCapsule_GetPointer(
    load_simd("fastmr._ext.table.short_simd").PARSER, "ShortParser"
)


cdef ShortParser short_parser() noexcept nogil:
    return chosen
