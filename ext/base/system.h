/* Calls that differ by operating system or CPU. Python.h has asked for the GNU extensions. */
#pragma once
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#define fm_prefer_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
#define fm_preallocate(fd, start, size) ((void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, start, size))
#define fm_start_writeback(fd, start, size) sync_file_range(fd, start, size, SYNC_FILE_RANGE_WRITE)
#define fm_exchange(a, b) syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, 2 /* EXCHANGE */)
#else
#define fm_prefer_huge_pages(start, size) ((void)0)
#define fm_preallocate(fd, start, size) ((void)0)
#define fm_start_writeback(fd, start, size) ((void)0)
#define fm_exchange(a, b) renamex_np(a, b, RENAME_SWAP)
#endif

#ifdef __x86_64__
#define fm_has(feature) __builtin_cpu_supports(feature)
#define fm_has_v3() (fm_has("avx2") && fm_has("bmi") && fm_has("bmi2") && fm_has("fma"))
#define fm_has_v4() (fm_has_v3() && fm_has("avx512f") && fm_has("avx512bw") && \
                     fm_has("avx512cd") && fm_has("avx512dq") && fm_has("avx512vl"))
#else
#define fm_has_v3() 0
#define fm_has_v4() 0
#endif
