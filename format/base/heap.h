// SPDX-License-Identifier: GPL-2.0-only
/* A vector as a binary heap, with its least item first. `compare` is as for qsort(). */
#pragma once

#include "format/base/vector.h"

#define heap_swap(a, b)                    \
	do {                               \
		__typeof__(a) kept_ = (a); \
		(a) = (b);                 \
		(b) = kept_;               \
	} while (0)

#define heap_push(v, compare, item)                                                    \
	do {                                                                           \
		vector_push(v, item);                                                  \
		for (size_t at_ = (v)->count - 1;                                      \
		     at_ && compare(&(v)->items[at_], &(v)->items[(at_ - 1) / 2]) < 0; \
		     at_ = (at_ - 1) / 2)                                              \
			heap_swap((v)->items[at_], (v)->items[(at_ - 1) / 2]);         \
	} while (0)

/* Restores the order after the first item has grown, or was replaced by the last. */
#define heap_sink_first(v, compare)                                                               \
	do {                                                                                      \
		for (size_t at_ = 0, child_; (child_ = 2 * at_ + 1) < (v)->count; at_ = child_) { \
			if (child_ + 1 < (v)->count &&                                            \
			    compare(&(v)->items[child_ + 1], &(v)->items[child_]) < 0)            \
				child_++;                                                         \
			if (compare(&(v)->items[at_], &(v)->items[child_]) <= 0)                  \
				break;                                                            \
			heap_swap((v)->items[at_], (v)->items[child_]);                           \
		}                                                                                 \
	} while (0)
