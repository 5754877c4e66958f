/* Compiler builtins that Cython cannot name. All supported CPUs are little-endian. */
#pragma once
#include <stdint.h>

#define fm_likely(condition) __builtin_expect(!!(condition), 1)
#define fm_unlikely(condition) __builtin_expect(!!(condition), 0)

static inline uint64_t fm_fold_multiply(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
