# distutils: language = c++
"""Prints integers and floats."""

from libc.math cimport fabs, floor, isnan
from libc.string cimport memcpy


cdef extern from "<charconv>" namespace "std" nogil:
    cdef struct to_chars_result:
        char* ptr
    cdef enum class chars_format:
        scientific
        fixed
    to_chars_result to_chars(char* first, char* last, int64_t number)
    to_chars_result to_chars(char* first, char* last, double number, chars_format layout)


cdef uint8_t* print_int(uint8_t* target, int64_t number) noexcept nogil:
    return <uint8_t*>to_chars(<char*>target, <char*>target + MAX_PRINTED, number).ptr


cdef uint8_t* print_float(uint8_t* target, double number) noexcept nogil:
    if isnan(number):  # to_chars would show its sign
        memcpy(target, b"nan", 3)
        return target + 3
    cdef bint fixed = number == 0 or 1e-4 <= fabs(number) < 1e16
    target = <uint8_t*>to_chars(<char*>target, <char*>target + MAX_PRINTED, number,
                                chars_format.fixed if fixed else chars_format.scientific).ptr
    if fixed and number == floor(number):
        memcpy(target, b".0", 2)
        return target + 2
    return target
