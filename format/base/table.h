// SPDX-License-Identifier: GPL-2.0-only
/*
 * A hash table that is also a vector: items are numbered in the order that they were added, and
 * move when it grows. An item's first member is `key`, which must have no padding. Starts zeroed.
 */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "format/base/hash_index.h"
#include "format/base/vector.h"

#define TABLE(type)                      \
	struct {                         \
		type *items;             \
		size_t count;            \
		size_t capacity;         \
		struct hash_index index; \
	}

static ALWAYS_INLINE void *table_search(const struct hash_index *index, void *items,
					size_t item_size, const void *key, size_t key_size,
					uint64_t *hash)
{
	struct hash_probe probe =
		hash_probe_for(*hash = XXH3_64bits_withSeed(key, key_size, hash_seed));

	for (uint32_t number; items && hash_index_next(index, &probe, &number);) {
		char *item = (char *)items + number * item_size;

		if (!memcmp(item, key, key_size))
			return item;
	}
	return NULL;
}

/* NULL if it is not there. */
#define table_find(t, ...)                                                                       \
	({                                                                                       \
		__typeof__((t)->items->key) key_ = (__VA_ARGS__);                                \
		uint64_t hash_;                                                                  \
		(__typeof__(&*(t)->items))table_search(&(t)->index, (t)->items,                  \
						       sizeof(*(t)->items), &key_, sizeof(key_), \
						       &hash_);                                  \
	})

/* Adds it, zeroed but for its key, if it is not there. */
#define table_get(t, ...)                                                                 \
	({                                                                                \
		__typeof__((t)->items->key) key_ = (__VA_ARGS__);                         \
		uint64_t hash_;                                                           \
		__typeof__(&*(t)->items) item_ =                                          \
			table_search(&(t)->index, (t)->items, sizeof(*(t)->items), &key_, \
				     sizeof(key_), &hash_);                               \
		if (!item_) {                                                             \
			hash_index_add(&(t)->index, hash_, (t)->count);                   \
			item_ = vector_slot(t, (t)->count);                               \
			item_->key = key_;                                                \
		}                                                                         \
		item_;                                                                    \
	})

/* The same, but gives the item's number. */
#define table_number(t, ...)                                                      \
	({                                                                        \
		const void *numbered_ = table_get(t, __VA_ARGS__);                \
		(uint32_t)(((const char *)numbered_ - (const char *)(t)->items) / \
			   sizeof(*(t)->items));                                  \
	})

#define table_free(t) (vector_free(t), hash_index_free(&(t)->index))
