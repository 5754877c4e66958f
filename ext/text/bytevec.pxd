# For `*_simd.pyx` modules. Cython takes a vector for a byte, and passes & | ^ ~ on to C.
from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "text/bytevec.h" nogil:
    ctypedef uint8_t bytevec "fm_bytevec"
    enum:
        LANES "FM_LANES"
        CAN_COMPRESS "FM_CAN_COMPRESS"
    bytevec load "fm_load"(const uint8_t* source)
    void store "fm_store"(uint8_t* target, bytevec lanes)
    bytevec equal "fm_equal"(bytevec lanes, uint8_t byte)
    bytevec at_least "fm_at_least"(bytevec lanes, uint8_t low)
    bytevec between "fm_between"(bytevec lanes, uint8_t low, uint8_t high)
    # Bit i is the top bit of lane i.
    uint64_t lane_bits "fm_lane_bits"(bytevec lanes)
    # Only if CAN_COMPRESS: writes base + i for each set bit i, and up to 16 more. Returns the end.
    uint32_t* compress_bits "fm_compress_bits"(uint64_t bits, uint32_t base, uint32_t* positions)
