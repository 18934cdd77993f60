// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/settled.h"

#include "format/io/cursor.h"
#include "util/model/code/code.h"

/* A bit for each grain keeps tens of megabytes of code within the processor's cache. */
#define GRAIN_SIZE 16
#define CHUNK_SIZE 0x10000
#define GRAINS_IN_CHUNK (CHUNK_SIZE / GRAIN_SIZE)
#define MOST_CHUNKS 1024
#define SLOT_BITS 12

/* The bitmap of one stretch of addresses in one layout. No space has the layout 0. */
struct chunk_slot {
	uint64_t chunk;
	uint32_t layout;
	uint32_t number; /* in `bitmaps` */
};

struct settled {
	/* A hash table that is at most a quarter full, so one probe mostly suffices. */
	struct chunk_slot slots[1 << SLOT_BITS];
	uint64_t bitmaps[MOST_CHUNKS][GRAINS_IN_CHUNK / 64];
	uint32_t chunk_count;
};

struct settled *settled_new(void)
{
	return must_calloc(1, sizeof(struct settled));
}

/* Returns the index of the address's slot, or of the empty slot that it would get. */
static inline size_t find_slot(const struct settled *settled, uint32_t layout, uint64_t addr)
{
	uint64_t chunk = addr / CHUNK_SIZE;
	size_t at = slot_for_key(chunk ^ (uint64_t)layout << 32, SLOT_BITS);

	while (unlikely(settled->slots[at].chunk != chunk || settled->slots[at].layout != layout) &&
	       settled->slots[at].layout)
		at = (at + 1) % ARRAY_SIZE(settled->slots);
	return at;
}

static uint64_t *bitmap_for(struct settled *settled, uint32_t layout, uint64_t addr)
{
	if (settled->chunk_count == MOST_CHUNKS &&
	    !settled->slots[find_slot(settled, layout, addr)].layout) {
		memset(settled->slots, 0, sizeof(settled->slots));
		settled->chunk_count = 0;
	}

	struct chunk_slot *slot = &settled->slots[find_slot(settled, layout, addr)];

	if (!slot->layout) {
		*slot = (struct chunk_slot){ addr / CHUNK_SIZE, layout, settled->chunk_count++ };
		memset(settled->bitmaps[slot->number], 0, sizeof(*settled->bitmaps));
	}
	return settled->bitmaps[slot->number];
}

void settled_mark(struct settled *settled, uint32_t layout, uint64_t addr,
		  const struct range *range)
{
	uint64_t base = addr - addr % CHUNK_SIZE, *bits = bitmap_for(settled, layout, addr);
	size_t grain = (max_u64(range->start, base) - base + GRAIN_SIZE - 1) / GRAIN_SIZE;
	size_t end = min_u64(range->end - base, CHUNK_SIZE) / GRAIN_SIZE;

	for (size_t count; grain < end; grain += count) {
		count = min_u64(end - grain, 64 - grain % 64);
		bits[grain / 64] |= UINT64_MAX >> (64 - count) << grain % 64;
	}
}

static inline bool is_marked(const struct settled *settled, uint32_t layout, uint64_t addr)
{
	const struct chunk_slot *slot = &settled->slots[find_slot(settled, layout, addr)];
	size_t grain = addr % CHUNK_SIZE / GRAIN_SIZE;

	return likely(slot->layout) &&
	       likely(settled->bitmaps[slot->number][grain / 64] >> grain % 64 & 1);
}

bool settled_has(const struct settled *settled, uint32_t layout, uint64_t addr)
{
	return is_marked(settled, layout, addr);
}

size_t settled_callers(const struct settled *settled, uint32_t layout, const uint8_t *entries,
		       size_t size)
{
	struct cursor chain = cursor_over(entries, size, false);

	/* The loop stops at a context marker too, as no code lies at such an address. */
	while (chain.left >= sizeof(uint64_t)) {
		if (unlikely(!is_marked(settled, layout, lookup_addr(cursor_u64(&chain), true))))
			return size - chain.left - sizeof(uint64_t);
	}
	return size;
}
