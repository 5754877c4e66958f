/* Tells AddressSanitizer which bytes are out of bounds. In other builds this does nothing. */
#pragma once

#ifdef FM_SANITIZED
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#define fm_poison(start, size) __asan_poison_memory_region(start, size)
#define fm_unpoison(start, size) __asan_unpoison_memory_region(start, size)
#define fm_allocated_size(start) malloc_usable_size(start)
#else
#define FM_SANITIZED 0
#define fm_poison(start, size) ((void)0)
#define fm_unpoison(start, size) ((void)0)
#define fm_allocated_size(start) 0
#endif
