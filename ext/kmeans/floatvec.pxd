# For `*_simd.pyx` modules. Cython takes a vector for one number, and passes + - * on to C.
# A pointer to numbers may be cast to a pointer to vectors, whatever its alignment.

cdef extern from "kmeans/floatvec.h" nogil:
    ctypedef float floats "fm_floats"
    ctypedef double doubles "fm_doubles"  # as many as `floats`
    ctypedef double octet "fm_octet"
    ctypedef float float_octet "fm_float_octet"
    enum:
        LANES "FM_FLOATS"
        REGISTERS "FM_REGISTERS"
    floats spread "fm_spread"(float number)
    floats add_product "fm_add_product"(floats total, floats left, floats right)
    floats lesser "FM_OP(min)"(floats left, floats right)
    floats greater "FM_OP(max)"(floats left, floats right)
    floats root "FM_OP(sqrt)"(floats lanes)
    floats where_less "fm_where_less"(floats left, floats right, floats yes, floats no)
    # The first or second halves of two vectors, interleaved.
    floats zip_low "fm_zip_low"(floats left, floats right)
    floats zip_high "fm_zip_high"(floats left, floats right)
    # Into the second cache, where it does not push out what is in use.
    void fetch_ahead "fm_fetch_ahead"(const void* address)
    floats narrow "fm_narrow"(doubles lanes)
    doubles widen "fm_widen"(floats lanes)
    octet widen_octet "fm_widen_octet"(float_octet lanes)
    double octet_sum "fm_octet_sum"(octet lanes)
