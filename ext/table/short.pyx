"""Chooses the number kernels for this CPU."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from fastmr._ext.base.system import load_simd

cdef const ShortKernels* chosen = <const ShortKernels*>PyCapsule_GetPointer(
    load_simd("fastmr._ext.table.short_simd").KERNELS, "ShortKernels"
)


cdef const ShortKernels* short_kernels() noexcept nogil:
    return chosen
