/* The vector of text/bytevec.h, taken as 64-bit words. Comparisons give all ones or 0 per lane. */
#pragma once
#include "text/bytevec.h"

typedef uint64_t fm_wordvec __attribute__((vector_size(FM_LANES)));
typedef double fm_realvec __attribute__((vector_size(FM_LANES)));
#define fm_as_words(v) ((fm_wordvec)(v))
#define fm_as_bytes(v) ((fm_bytevec)(v))
#define fm_as_reals(v) ((fm_realvec)(v))
#define fm_is_zero(v) ((fm_wordvec)((v) == 0))
