/* A vector of bytes as wide as the CPU level allows. Comparisons give 0xFF or 0 per lane. */
#pragma once
#include <stdint.h>
#include <string.h>

#if defined(__AVX512BW__)
#include <immintrin.h>
#define FM_LANES 64
#define fm_lane_bits(v) ((uint64_t)_mm512_movepi8_mask((__m512i)(v)))
#elif defined(__AVX2__)
#include <immintrin.h>
#define FM_LANES 32
#define fm_lane_bits(v) ((uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(v)))
#elif defined(__SSE2__)
#include <emmintrin.h>
#define FM_LANES 16
#define fm_lane_bits(v) ((uint64_t)_mm_movemask_epi8((__m128i)(v)))
#else
#include <arm_neon.h>
#define FM_LANES 16
static inline uint64_t fm_neon_lane_bits(uint8x16_t v) {
    const int8x16_t place = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    uint8x16_t bits = vshlq_u8(vshrq_n_u8(v, 7), place);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}
#define fm_lane_bits(v) fm_neon_lane_bits((uint8x16_t)(v))
#endif

typedef uint8_t fm_bytevec __attribute__((vector_size(FM_LANES)));
static inline fm_bytevec fm_load(const uint8_t* p) { fm_bytevec v; memcpy(&v, p, sizeof v); return v; }
static inline void fm_store(uint8_t* p, fm_bytevec v) { memcpy(p, &v, sizeof v); }
static inline fm_bytevec fm_equal(fm_bytevec v, uint8_t byte) { return (fm_bytevec)(v == byte); }
static inline fm_bytevec fm_at_least(fm_bytevec v, uint8_t low) { return (fm_bytevec)(v >= low); }
static inline fm_bytevec fm_between(fm_bytevec v, uint8_t low, uint8_t high) {
    return (fm_bytevec)((fm_bytevec)(v - low) <= (uint8_t)(high - low));
}

/* AVX-512 lists the set bits of a word in four steps and with no branch. */
#if defined(__AVX512BW__)
#define FM_CAN_COMPRESS 1
static inline uint32_t* fm_compress_bits(uint64_t bits, uint32_t base, uint32_t* positions) {
    __m512i places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    places = _mm512_add_epi32(places, _mm512_set1_epi32(base));
#pragma GCC unroll 4
    for (int step = 0; step < 4; step++, bits >>= 16) {
        _mm512_storeu_si512(positions, _mm512_maskz_compress_epi32((uint16_t)bits, places));
        positions += __builtin_popcount((uint16_t)bits);
        places = _mm512_add_epi32(places, _mm512_set1_epi32(16));
    }
    return positions;
}
#else
#define FM_CAN_COMPRESS 0
#define fm_compress_bits(bits, base, positions) (positions)
#endif
