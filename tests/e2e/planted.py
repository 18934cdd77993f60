# SPDX-License-Identifier: GPL-2.0-only
"""Programs whose profiles are known exactly: each function takes a set number of page faults."""

FAULTS = r"""
#include <sys/mman.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#define OWN __attribute__((noinline, noclone))
#define INLINED static inline __attribute__((always_inline))
/* A macro, so that the faults are those of the function that uses it. */
#define TOUCH(count) do { \
	volatile char *page = (volatile char *)fresh(count); \
	for (long left = count; left--; page += 65536) *page = 1; \
} while (0)
static OWN void *fresh(long count)
{
	void *pages = mmap(0, count * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	madvise(pages, count * 65536, MADV_NOHUGEPAGE);
	return pages;
}
"""
FLAGS = "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread", "-Wl,-z,now"


def record_faults(box, program, *words, period=1, output="perf.data"):
    """A fault on a page of the program's own code or stack may add one or two to a function."""
    return box.record("-g", "-c", period, "-m", "8M", *words, "--", program, event="page-faults:u", frequency=None, output=output)
