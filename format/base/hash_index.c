// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/hash_index.h"

#include <sys/random.h>

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void)
{
	if (getrandom(&hash_seed, sizeof(hash_seed), GRND_NONBLOCK) < 0)
		hash_seed = (uintptr_t)&hash_seed;
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash;

	while (index->slots[at & index->mask].number)
		at++;
	index->slots[at & index->mask] = slot;
}

static void grow(struct hash_index *index)
{
	struct hash_index old = *index;

	if (old.mask > UINT32_MAX / 4)
		memory_exhausted();
	index->mask = old.slots ? 2 * old.mask + 1 : 15;
	index->slots = must_calloc((size_t)index->mask + 1, sizeof(*index->slots));
	for (size_t i = 0; old.slots && i <= old.mask; i++) {
		if (old.slots[i].number)
			place(index, old.slots[i]);
	}
	free(old.slots);
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t number)
{
	if (index->count >= index->mask / 2 + index->mask / 8)
		grow(index);
	place(index, (struct hash_slot){ (uint32_t)hash, number + 1 });
	index->count++;
}

void hash_index_free(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}
