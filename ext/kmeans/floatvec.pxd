# For `*_simd.pyx` modules. Cython takes a vector for one number, and passes + - * on to C.
# A pointer to numbers may be cast to a pointer to vectors, whatever its alignment.

cdef extern from "kmeans/floatvec.h" nogil:
    ctypedef float floats "fm_floats"
    ctypedef double doubles "fm_doubles"  # as many as `floats`
    ctypedef double pack "fm_pack"  # half as many, which fill one register
    ctypedef float float_pack "fm_float_pack"
    enum:
        LANES "FM_FLOATS"
        PACK "(FM_FLOATS / 2)"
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
    pack widen_pack "fm_widen_pack"(float_pack lanes)
