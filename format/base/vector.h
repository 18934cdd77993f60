// SPDX-License-Identifier: GPL-2.0-only
/* Growable arrays. A zeroed one is empty; growing moves the items. */
#pragma once

#include <string.h>

#include "format/base/memory.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* A list of the numbers that things have in some table. */
struct numbers {
	uint32_t *items;
	size_t count, capacity;
};

void numbers_append(struct numbers *numbers, const uint32_t *more, size_t count);
void numbers_insert(struct numbers *numbers, size_t index, uint32_t number);
/* Puts `count` other numbers in place of the first `dropped`. */
void numbers_replace_start(struct numbers *numbers, size_t dropped, const uint32_t *others,
			   size_t count);

/* Returns storage for at least `wanted` items. */
NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vector_reserve(v, wanted)                                \
	((v)->items =                                            \
		 likely((wanted) <= (v)->capacity && (v)->items) \
			 ? (v)->items                            \
			 : vector_grow((v)->items, &(v)->capacity, (wanted), sizeof(*(v)->items)))

#define vector_push(v, ...)                             \
	do {                                            \
		vector_reserve(v, (v)->count + 1);      \
		(v)->items[(v)->count] = (__VA_ARGS__); \
		(v)->count++;                           \
	} while (0)

/* Points to an item, first adding zeroed ones if the vector is too short to have it. */
#define vector_slot(v, index)                                                   \
	({                                                                      \
		size_t slot_ = (index);                                         \
		if (unlikely(slot_ >= (v)->count)) {                            \
			vector_reserve(v, slot_ + 1);                           \
			memset((v)->items + (v)->count, 0,                      \
			       (slot_ + 1 - (v)->count) * sizeof(*(v)->items)); \
			(v)->count = slot_ + 1;                                 \
		}                                                               \
		&(v)->items[slot_];                                             \
	})

/*
 * Returns the items, after making sure that `index` is valid. Zeroed items are added in bulk,
 * so the vector's count means nothing.
 */
#define vector_cover(v, index) \
	((void)(likely((index) < (v)->count) ? NULL : vector_slot(v, (index) | 0xff)), (v)->items)

#define vector_last(v) (&(v)->items[(v)->count - 1])

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared
#define vector_each(item, v)                                                                     \
	for (__typeof__(&*(v)->items) item = (v)->items; item && item < (v)->items + (v)->count; \
	     item++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_sort(v, compare) \
	((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : (void)0)

/* Frees spare capacity. Use it on finished vectors of which there may be very many. */
#define vector_shrink(v)                                                                       \
	((v)->count ? (void)((v)->items = must_realloc((v)->items, (v)->capacity = (v)->count, \
						       sizeof(*(v)->items)))                   \
		    : (void)0)

#define vector_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

/* Counts the items whose integer `member` is at most `key`. `v` must be sorted by `member`. */
#define vector_count_up_to(v, member, key)                                                       \
	({                                                                                       \
		size_t low_ = 0, left_ = (v)->count;                                             \
		/* The search does not branch on the comparison, which no processor can predict. \
		 */                                                                              \
		for (; left_ > 1; left_ -= left_ / 2)                                            \
			low_ += (v)->items[low_ + left_ / 2].member <= (key) ? left_ / 2 : 0;    \
		low_ + (left_ && (v)->items[low_].member <= (key));                              \
	})
