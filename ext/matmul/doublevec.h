/* As many doubles as a register of the CPU level holds. */
#pragma once

#if defined(__AVX512F__)
#define FM_DOUBLES 8
#elif defined(__AVX2__)
#define FM_DOUBLES 4
#else
#define FM_DOUBLES 2
#endif

typedef double fm_doublevec __attribute__((vector_size(8 * FM_DOUBLES), aligned(8), may_alias));
