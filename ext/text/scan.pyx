"""Chooses the text kernels for this CPU."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from fastmr._ext.base.system import load_simd

cdef const Scanner* chosen = <const Scanner*>PyCapsule_GetPointer(
    load_simd("fastmr._ext.text.scan_simd").SCANNER, "Scanner"
)


cdef const Scanner* scanner() noexcept nogil:
    return chosen
