/* Vectors of as many floats, or doubles, as a register of the CPU level holds. */
#pragma once
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wpsabi" /* wide vectors pass only between inline functions */

#if defined(__AVX512F__)
#include <immintrin.h>
#define FM_FLOATS 16
#define FM_REGISTERS 32
#define FM_OP(name) _mm512_##name##_ps
#define FM_ZIP(n) n, n + 16, n + 1, n + 17, n + 2, n + 18, n + 3, n + 19, \
                  n + 4, n + 20, n + 5, n + 21, n + 6, n + 22, n + 7, n + 23
#elif defined(__AVX2__)
#include <immintrin.h>
#define FM_FLOATS 8
#define FM_REGISTERS 16
#define FM_OP(name) _mm256_##name##_ps
#define FM_ZIP(n) n, n + 8, n + 1, n + 9, n + 2, n + 10, n + 3, n + 11
#elif defined(__SSE2__)
#include <emmintrin.h>
#define FM_FLOATS 4
#define FM_REGISTERS 16
#define FM_OP(name) _mm_##name##_ps
#define FM_ZIP(n) n, n + 4, n + 1, n + 5
#else
#include <arm_neon.h>
#define FM_FLOATS 4
#define FM_REGISTERS 32
#define FM_OP(name) v##name##q_f32
#define FM_ZIP(n) n, n + 4, n + 1, n + 5
#endif

#define FM_VECTOR(type, count) type __attribute__((vector_size(count * sizeof(type)), \
                                                   aligned(sizeof(type)), may_alias))
typedef FM_VECTOR(float, FM_FLOATS) fm_floats;
typedef FM_VECTOR(int32_t, FM_FLOATS) fm_mask;
typedef FM_VECTOR(double, FM_FLOATS) fm_doubles;
typedef FM_VECTOR(double, FM_FLOATS / 2) fm_pack;
typedef FM_VECTOR(float, FM_FLOATS / 2) fm_float_pack;

#if defined(__FMA__)
#define fm_add_product(sum, a, b) FM_OP(fmadd)(a, b, sum)
#elif defined(__aarch64__)
#define fm_add_product(sum, a, b) vfmaq_f32(sum, a, b)
#else
#define fm_add_product(sum, a, b) ((sum) + (a) * (b))
#endif
#if defined(__clang__)
#define fm_zip(a, b, half) __builtin_shufflevector(a, b, FM_ZIP(half * FM_FLOATS / 2))
#else
#define fm_zip(a, b, half) __builtin_shuffle(a, b, (fm_mask){FM_ZIP(half * FM_FLOATS / 2)})
#endif
#define fm_zip_low(a, b) fm_zip(a, b, 0)
#define fm_zip_high(a, b) fm_zip(a, b, 1)
#define fm_spread(number) ((float)(number) - (fm_floats){0})
#define fm_where_less(a, b, yes, no) \
    ((fm_floats)((((a) < (b)) & (fm_mask)(yes)) | (~((a) < (b)) & (fm_mask)(no))))
#define fm_fetch_ahead(address) __builtin_prefetch(address, 0, 2)
#define fm_narrow(v) __builtin_convertvector(v, fm_floats)
#define fm_widen(v) __builtin_convertvector(v, fm_doubles)
#define fm_widen_pack(v) __builtin_convertvector(v, fm_pack)
