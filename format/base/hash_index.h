// SPDX-License-Identifier: GPL-2.0-only
/* Open addressing from a hash to item numbers. The items and their keys are the caller's. */
#pragma once

#include "format/base/memory.h"

/* Differs in each run, so that no file can hold keys that all collide. No result depends on it. */
extern uint64_t hash_seed;

struct hash_slot {
	uint32_t hash;
	uint32_t number; /* plus 1; 0 in an empty slot */
};

/* Starts zeroed. */
struct hash_index {
	struct hash_slot *slots;
	uint32_t mask;
	uint32_t count;
};

struct hash_probe {
	uint32_t hash;
	uint32_t at;
};

static inline struct hash_probe hash_probe_for(uint64_t hash)
{
	return (struct hash_probe){ (uint32_t)hash, (uint32_t)hash };
}

/* Gives the next item with the probe's hash, for the caller to compare. */
static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe,
				   uint32_t *number)
{
	while (index->slots) {
		struct hash_slot slot = index->slots[probe->at & index->mask];

		if (!slot.number)
			break;
		probe->at++;
		if (slot.hash == probe->hash) {
			*number = slot.number - 1;
			return true;
		}
	}
	return false;
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t number);
void hash_index_free(struct hash_index *index);
