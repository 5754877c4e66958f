"""Checked access to arrays, with far less generated code than typed memoryviews need."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer


@cython.final
cdef class View:
    def __cinit__(self, array):
        PyObject_GetBuffer(array, &self._buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
        self.data = self._buffer.buf
        self.rows, self.width = len(array), 1
        for axis in range(1, self._buffer.ndim):
            self.width *= self._buffer.shape[axis]

    def __dealloc__(self):
        PyBuffer_Release(&self._buffer)


cdef View view(object array, str kinds, Py_ssize_t rows=-1, Py_ssize_t width=-1):
    cdef View held = View(array)
    cdef str kind = held._buffer.format.decode().removeprefix("<")  # native, but spelled out
    if kind not in kinds:
        raise TypeError(f"expected an array of {kinds!r}, not of {kind!r}")
    held.is_narrow = held._buffer.itemsize == 4
    if rows not in (-1, <Py_ssize_t>held.rows) or width not in (-1, <Py_ssize_t>held.width):
        raise ValueError(f"expected {rows} x {width} items, not {held.rows} x {held.width}")
    return held
