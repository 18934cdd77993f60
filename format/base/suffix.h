// SPDX-License-Identifier: GPL-2.0-only
/*
 * For arrays that change at their start and keep their end, as one stack does when it becomes the
 * next.
 */
#pragma once

#include <string.h>

#include "format/base/memory.h"

/* Counts the items at the end of two arrays that are equal. */
static ALWAYS_INLINE size_t common_suffix(const void *a, size_t a_count, const void *b,
					  size_t b_count, size_t item_size)
{
	/* `block` is constant, so the compiler inlines memcmp() as a few wide comparisons. */
	const size_t block = 32;
	size_t most = min_u64(a_count, b_count) * item_size, size = 0;

	if (!most)
		return 0;

	const char *a_end = (const char *)a + a_count * item_size;
	const char *b_end = (const char *)b + b_count * item_size;

	while (size + block <= most && !memcmp(a_end - size - block, b_end - size - block, block))
		size += block;
	while (size < most &&
	       !memcmp(a_end - size - item_size, b_end - size - item_size, item_size))
		size += item_size;
	return size / item_size;
}

/* A growable array whose items lie at the end of its memory. A zeroed one is empty. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define FRONT_VECTOR(type)    \
	struct {              \
		type *items;  \
		size_t count; \
		type *memory; \
	}
// NOLINTEND(bugprone-macro-parentheses)

/* Returns `size` new bytes, of which the last are a copy of `kept`. Frees the old `memory`. */
NEVER_NULL void *front_vector_move(void *memory, size_t size, const void *kept, size_t kept_size);

/* Keeps the last `kept` items where they are, and returns room for `added` items before them. */
#define front_vector_replace(v, kept, added)                                                      \
	({                                                                                        \
		size_t kept_ = (kept), count_ = kept_ + (added);                                  \
		if (unlikely(!(v)->memory ||                                                      \
			     count_ > (size_t)((v)->items - (v)->memory) + (v)->count)) {         \
			(v)->memory =                                                             \
				front_vector_move((v)->memory, 2 * count_ * sizeof(*(v)->items),  \
						  kept_ ? (v)->items + (v)->count - kept_ : NULL, \
						  kept_ * sizeof(*(v)->items));                   \
			(v)->items = (v)->memory + count_;                                        \
		} else {                                                                          \
			(v)->items += (ptrdiff_t)(v)->count - (ptrdiff_t)count_;                  \
		}                                                                                 \
		(v)->count = count_;                                                              \
		(v)->items;                                                                       \
	})

/* Like front_vector_replace(), and copies the new items. `from` may be NULL if `added` is 0. */
#define front_vector_set_start(v, kept, from, added)                           \
	do {                                                                   \
		void *start_ = front_vector_replace(v, kept, added);           \
		if (added)                                                     \
			memcpy(start_, (from), (added) * sizeof(*(v)->items)); \
	} while (0)

#define front_vector_free(v) (free((v)->memory), (v)->items = (v)->memory = NULL, (v)->count = 0)
